# Fits a factor model to daily share prices, and tests a minimum-variance portfolio on later days.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
# %%
TICKERS = ["ALU", "BRK", "COP", "DYE", "ELM", "FUR", "GAS"]
calendar = pd.bdate_range("2021-01-04", periods=161)
drivers = pd.DataFrame(0.01 * np.random.randn(161, 3), index=calendar, columns=["market", "oil", "rates"])
trueLoadings = np.random.uniform(-0.5, 1.5, size=(3, len(TICKERS)))
shocks = drivers.values.dot(trueLoadings) + 0.004 * np.random.randn(len(calendar), len(TICKERS))
quotes = pd.DataFrame(50 * np.exp(shocks.cumsum(axis=0)), index=calendar, columns=TICKERS)
# %%
closes = quotes.to_numpy()
dailyReturns = closes[1:] / closes[:-1] - 1
factorMoves = drivers.iloc[1:].to_numpy()
tradingDays = calendar[1:]

inSample = tradingDays < "2021-06-15"
ret_train, ret_test = dailyReturns[inSample], dailyReturns[~inSample]
fac_train, fac_test = factorMoves[inSample], factorMoves[~inSample]
# %%
factorModel = Ridge(alpha=1e-5).fit(fac_train, ret_train)
betas = pd.DataFrame(factorModel.coef_, index=TICKERS, columns=drivers.columns)
explained = r2_score(ret_test, factorModel.predict(fac_test), multioutput="raw_values")
betas.assign(r2=explained).round(2)
# %%
def shrunkCovariance(returns, factors, loadings):
    leftover = returns - factors.dot(loadings.T)
    systematic = loadings.dot(np.cov(factors, rowvar=False)).dot(loadings.T)
    return systematic + np.diag(leftover.var(axis=0))


def minimumVariance(covariance):
    raw = np.linalg.solve(covariance, np.ones(covariance.shape[0]))
    return raw / raw.sum()


riskMatrix = shrunkCovariance(ret_train, fac_train, betas.values)
holdings = pd.Series(minimumVariance(riskMatrix), index=TICKERS)
# %%
rivals = np.random.rand(40, len(TICKERS))
rivals /= rivals.sum(axis=1).reshape(-1, 1)
rivalRisk = np.sqrt((rivals.dot(riskMatrix) * rivals).sum(axis=1))
rivalGain = rivals.dot(ret_train.mean(axis=0))
# %%
backtest = pd.DataFrame(index=tradingDays[~inSample])
backtest["ours"] = ret_test.dot(holdings.values)
backtest["equal"] = ret_test.mean(axis=1)
wealth = (1 + backtest).cumprod()
weekly = backtest["ours"].values[:40].reshape(8, 5).sum(axis=1)
# %%
_, panels = plt.subplots(1, 3)
panels[0].scatter(rivalRisk, rivalGain)
panels[1].plot(wealth.index, wealth["ours"])
panels[2].bar(range(1, 9), weekly)

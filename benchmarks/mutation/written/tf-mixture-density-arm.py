# A mixture density network for the inverse kinematics of a two-link arm, trained with GradientTape.
# %%
import numpy as np
import tensorflow as tf
# %%
K, OUT = 5, 2
angles = np.random.uniform(-1.5, 1.5, (96, OUT)).astype(np.float32)
cumulative = np.cumsum(angles, axis=1)
tip_x, tip_y = np.cos(cumulative).sum(axis=1), np.sin(cumulative).sum(axis=1)
tips = np.column_stack([tip_x, tip_y, np.hypot(tip_x, tip_y)])
ds = tf.data.Dataset.from_tensor_slices((tips, angles)).batch(40)
# %%
class MDN(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.body = tf.keras.layers.Dense(27, activation="tanh")
        self.head = tf.keras.layers.Dense(K * (OUT + 2))

    def call(self, x):
        raw = self.head(self.body(x))
        logits, log_sigma, mu = tf.split(raw, [K, K, K * OUT], axis=1)
        return logits, log_sigma, tf.reshape(mu, (-1, K, OUT))
# %%
def mdn_loss(target, logits, log_sigma, mu):
    sq_dist = tf.reduce_sum(tf.square(tf.expand_dims(target, 1) - mu), axis=2)
    log_comp = -0.5 * sq_dist * tf.exp(-2 * log_sigma) - OUT * log_sigma
    return -tf.reduce_mean(tf.reduce_logsumexp(tf.nn.log_softmax(logits) + log_comp, axis=1))
# %%
mdn = MDN()

sgd = tf.keras.optimizers.SGD(0.02)
for tip_batch, angle_batch in ds:
    with tf.GradientTape() as tape:
        nll = mdn_loss(angle_batch, *mdn(tip_batch))
    sgd.apply_gradients(zip(tape.gradient(nll, mdn.trainable_weights), mdn.trainable_weights))
# %%
mix, spread, centres = mdn(tips[:13])
likeliest = tf.argmax(mix, axis=1)
solution = tf.gather(centres, likeliest, batch_dims=1)
print("mean angle error", np.abs(solution.numpy() - angles[:13]).mean())

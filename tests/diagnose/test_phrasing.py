"""How usual a line's phrases are in code that works."""

from benchmarks.mutation.phrasing import counted, without
from tests.diagnose.helpers import run_all
from tfdebug.diagnose.repair.phrasing import ANY_LEAD, phrases_in, score


def rarest(line):
    return min(map(score, phrases_in([line])))


def test_names_texts_numbers_and_comments_make_no_difference():
    one = phrases_in(["y_train = table['price'].reshape(40, 1) * 0.5"])
    assert one == phrases_in(['  self.yTrain = données["a # b"].reshape(7,1)*1e-3  # a column', ""])


def test_methods_keywords_and_small_numbers_do():
    lines = ["x.sum(axis=1)", "x.mean(axis=1)", "x.sum(dim=1)", "x.sum(axis=0)"]
    assert len({frozenset(phrases_in([line])) for line in lines}) == len(lines)


def test_a_common_phrase_scores_above_a_rare_one():
    assert rarest("y = x.reshape(-1, 1)") > rarest("y = x.reshape(-1, 1).reshape(-1).T")


def test_a_notebook_can_be_taken_out_of_the_counts():
    notebooks = [["y = x.T"], ["b = a.T", "c = a.sum()"], ["v = u.T", "w = u.sum()"]]

    def leads(tables):
        return {lead: dict(tokens) for lead, tokens in tables.items() if tokens and lead != ANY_LEAD}

    assert leads(without(counted(notebooks), notebooks[-1])) == leads(counted(notebooks[:-1]))
    assert leads(counted(notebooks)) != leads(counted(notebooks[:-1]))


def test_a_size_is_not_judged_by_the_names_that_spell_it(kernel):
    cell = "photos = np.ones((8, 6, 4))\nweights = np.ones((36, 10))\nphotos.reshape(len(photos), -1) @ weights"
    fix = run_all(kernel, "import numpy as np", cell).fixes[0]
    assert fix.diff[-1] == "+ weights = np.ones((photos.shape[1] * photos.shape[2], 10))"

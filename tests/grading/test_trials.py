from itertools import islice

import pytest

from symbayes.grading.answers.reference import Trials


def test_trials_are_made_once_and_only_when_reached():
    made = []

    def source():
        for trial in "abcd":
            made.append(trial)
            yield trial

    trials = Trials(source)
    assert list(islice(trials, 2)) == made == ["a", "b"]
    assert list(trials) == list(trials) == made == ["a", "b", "c", "d"]


def test_an_answer_cut_short_loses_no_trial_for_the_next():
    interruptions = [TimeoutError()]

    def source():
        yield from "ab"
        if interruptions:
            raise interruptions.pop()
        yield from "cd"

    trials = Trials(source)
    with pytest.raises(TimeoutError):
        list(trials)
    assert list(trials) == ["a", "b", "c", "d"]

from dataclasses import replace

import pytest

from gesture_server import Recognizer
from gesture_server.evaluation import corrections, holding_out
from gesture_server.evaluation.corpus import Sample
from gesture_server.evaluation.protocols import evaluate
from gesture_server.evaluation.sources import gesture_files, taught_corpus
from gesture_server.recognition.settings import Method
from sensor_drivers.performer import Scene, perform


def corpus_of(labelled, method="trajectory"):
    samples = [Sample(n, f"clip {n}", *entry) for n, entry in enumerate(labelled, 1)]
    return taught_corpus("test", samples, Method(method), [])


def sloppy(method):
    """Look-alike moves in a wild style, so that there are mistakes to count."""
    moves = ("swipe_left", "swipe_right", "push", "circle")
    clips = [(m, perform(m, seed, style=6), str(seed % 3)) for m in moves for seed in range(6)]
    return corpus_of([*clips, ("push", perform("circle", 7), "0")], method)


@pytest.mark.parametrize("method", ["default", "trajectory"])
def test_leaving_a_person_out_is_teaching_the_others_afresh(method):
    corpus, matches = sloppy(method), []
    for person in corpus.people:
        recognizer = Recognizer(method)
        for sample in corpus.samples:
            if sample.person != person:
                recognizer.teach(sample.gesture, sample.clip)
        tested = [sample for sample in corpus.samples if sample.person == person]
        matches += [(sample.gesture, recognizer.classify(sample.clip)) for sample in tested]

    score = holding_out.person_out(corpus)
    assert score.tested == 25
    assert score.accuracy == 4 * sum(m.ranking[0].gesture == g for g, m in matches) < 100
    assert score.named == 4 * sum(match.gesture == gesture for gesture, match in matches)
    assert score.named + score.misnamed + score.rejected == 100
    assert sum(sum(row.nearest.values()) for row in score.gestures) == 25
    assert "clip 25" in [mistake.name for mistake in score.worst]


def test_no_clip_is_tested_against_itself():
    labelled = [(name, perform(move)) for name in "ab" for move in ("wave", "kick")]
    score = holding_out.clip_out(corpus_of(labelled))
    assert (score.tested, score.accuracy) == (4, 0)


def test_negatives_and_lone_examples_count_as_untaught():
    waves = [("wave", perform("wave", seed)) for seed in range(3)]
    corpus = corpus_of([*waves, ("hello", perform("wave", 8)), (None, perform("kick"))])
    result = evaluate(corpus, ["clip-out"])
    (score,) = result.scores
    assert (score.tested, score.untaught, score.untaught_named) == (3, 2, 50)
    assert "add one to hello" in result.notes[0]


def test_only_mistakes_are_taught_and_they_help():
    two_ways = [("hello", perform(("wave", "bow")[seed % 2], seed)) for seed in range(12)]
    others = [(m, perform(m, seed)) for m in ("circle", "squat") for seed in range(12)]
    learnt = corrections.learning(corpus_of(two_ways + others), draws=4)
    first, last = learnt.by_clip[0], learnt.by_clip[-1]
    assert (first.templates, last.step) == (3, 15)
    assert first.accuracy < last.accuracy
    assert 3 < last.templates <= 5
    assert replace(learnt.by_correction[-1], step=15) == last


def test_sensitivity_trades_rejections_for_false_names():
    moves = ("wave", "circle", "push", "kick", "bow")
    corpus = corpus_of([(m, perform(m, facing=turn)) for m in moves for turn in (0, 8)])
    strict, eager = holding_out.sweep(corpus, (0.0, 1.0))
    assert strict.recall < eager.recall
    assert strict.untaught_named < eager.untaught_named


def test_a_protocol_that_the_clips_do_not_allow_says_what_it_needs():
    corpus = corpus_of([("wave", perform("wave")), ("wave", Scene().vanish(1).clip())])
    assert "clip 2 cannot be taught" in corpus.notes[0]
    for protocol, need in [("person-out", "people"), ("corrections", "3"), ("streams", "--stream")]:
        with pytest.raises(ValueError, match=f"{protocol} needs .*{need}"):
            evaluate(corpus, [protocol])


@pytest.mark.parametrize(
    ("name", "person"),
    [
        ("p03_take1.csv", "3"),
        ("wave-User_12.csv", "12"),
        ("subject7/take2.csv", "7"),
        ("S001C003P008R002A058.skeleton", "8"),
        ("13_11.bvh", "13"),
        ("steps2.csv", None),
        ("p3d.csv", None),
        ("2027_01.csv", None),
    ],
)
def test_people_are_found_in_file_names(tmp_path, name, person):
    path = tmp_path / "s9" / name
    path.parent.mkdir(parents=True)
    path.touch()
    assert [(file.gesture, file.person) for file in gesture_files(tmp_path)] == [("s9", person)]

"""The default method on each half of the people, and with one of its ideas removed at a time.

python -m tests.benchmarks.accuracy [--ablations]

It needs the public recordings, and the protocols in the `checks` folder beside them.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np

from gesture_server.recognition import motion
from tests.needs import DATA

sys.path.insert(0, str(DATA.parent / "checks"))
import protocols
import takes

ABLATIONS = {
    "Nothing": {},
    "The order-free term": {"UNORDERED_WEIGHT": 0.0},
    "The boxes": {"BOX_WEIGHT": 0.0},
    "Shape and pace": {"SHAPE_WEIGHT": 0.0, "PACE_WEIGHT": 0.0},
    "The rest of the body": {"OTHER_MOTION_WEIGHT": 0.0, "OTHER_POSTURE_WEIGHT": 0.0},
    "Choosing parts": {"PART_SHARE": 0.0},
    "Settling close calls": {"VOTE_WEIGHT": 0.0},
    "Spread in the threshold": {"SPREAD_SHARE": 0.0, "BASE_THRESHOLD": 0.55},
    "Briskness in the threshold": {"BRISKNESS_SHARE": 0.0, "BASE_THRESHOLD": 0.4},
    "Roughness in the threshold": {"ROUGHNESS_SHARE": 0.0, "BASE_THRESHOLD": 0.32},
    "The outline's own limit": {"GATE_BASE": 1e3},
    "Firing sure matches at once": {"SURE_RATIO": -1e3},
    "Holding for a beginning": {"HOLD_START_SHARE": -1e3},
}


def swapped(clips):
    """The even people teach, and the odd are tested."""
    return [replace(take, person=take.person + 1) for take in clips]


def row(name, figures):
    print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)


def untaught(score):
    return 100 * score.untaught_fired / score.untaught


def msr(clips):
    subsets = protocols.msr_subsets(clips)
    return (
        np.mean([protocols.cross_subject(subset) for subset in subsets]),
        protocols.cross_subject(clips),
        np.mean([protocols.one_shot(subset) for subset in subsets]),
    )


def halves():
    clips, machete = takes.msr_action3d(), takes.machete()
    own, others = takes.msrc12_episodes(), takes.precog_episodes()
    print("AS1-3, all 20, one example, Machete, named, untaught named, MSRC-12, untaught, PRECOG")
    for half in (0, 1):
        people = sorted({take.person for take in machete})[half::2]
        theirs = [take for take in machete if take.person in people]
        spotted = protocols.spotting(own[half::2])
        figures = (*msr(clips if half else swapped(clips)), protocols.strangers(theirs))
        figures += (*protocols.open_set(theirs), spotted.f1, untaught(spotted))
        row(("First half", "Second half")[half], (*figures, protocols.spotting(others[half::2]).f1))
    alone = [replace(episode, examples=episode.examples[::2]) for episode in own]
    spotted = protocols.spotting(alone)
    row("MSRC-12 with one example: F1, untaught", (spotted.f1, untaught(spotted)))


def without(idea):
    """Kernels freeze their constants, so this runs in a new process with an empty cache."""
    for name, module in list(sys.modules.items()):
        for constant, value in ABLATIONS[idea].items():
            if name.startswith(motion.__name__) and hasattr(module, constant):
                setattr(module, constant, value)
    spotted = protocols.spotting(takes.msrc12_episodes())
    others = protocols.spotting(takes.precog_episodes())
    row(idea, (*msr(takes.msr_action3d())[1:], spotted.f1, untaught(spotted), others.f1))


def ablations():
    print("Removed: MSR all 20, MSR one example, MSRC-12, untaught, PRECOG")
    for idea in ABLATIONS:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-m", __spec__.name, idea]
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            halves()
        case ["--ablations"]:
            ablations()
        case [idea]:
            without(idea)

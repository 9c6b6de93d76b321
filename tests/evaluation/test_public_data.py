import json

import numpy as np

from gesture_server import Recognizer
from gesture_server.cli import main
from sensor_drivers import Clip, read_clip
from tests import needs


def test_the_2016_papers_table_is_reproduced_exactly(capsys):
    skeletons = needs.data("msr_action3d/skeleton")
    assert main(["evaluate", "--papers", str(skeletons), "--draws", "1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    rows = {name: figures for name, *figures in printed["tables"][0]["rows"]}
    assert rows["Ours"] == rows["Published"] == [80.00, 78.57, 93.69, 84.09]
    assert rows["Ours, eq. 7"][-1] == 81.88
    assert rows["Ours, no mask"][-1] < 84.09
    assert any("depth files" in note for note in printed["notes"])


def machete_examples(path):
    """The first two takes of each of one person's gestures."""
    with np.load(path) as arrays:
        takes = sorted(key.removesuffix(".mm") for key in arrays if key.endswith(".mm"))
        for gesture in sorted({take.split(".")[0] for take in takes}):
            for take in [take for take in takes if take.startswith(f"{gesture}.")][:2]:
                parts = (arrays[f"{take}.times"], arrays[f"{take}.mm"] / 1000)
                joints, tracked = arrays["joints"].tolist(), arrays.get(f"{take}.tracked")
                yield gesture, Clip.from_arrays(joints, *parts, tracked)


def test_walking_fires_none_of_the_machete_gestures():
    walks = {path.name: read_clip(path) for path in needs.data("cmu/walking").glob("*.bvh")}
    people, fired = sorted(needs.data("machete").glob("*.npz")), []
    assert (len(walks), len(people)) == (9, 10)
    everyone = Recognizer()
    for person in [*people, None]:
        recognizer = Recognizer() if person else everyone
        for example in machete_examples(person) if person else ():
            recognizer.teach(*example)
            everyone.teach(*example)
        for name, walk in walks.items():
            fired += [(person and person.stem, name, e.gesture) for e in recognizer.spot(walk)]
    assert fired == []

import json
import shutil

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


def test_depth_settles_what_the_skeleton_confuses(capsys, tmp_path):
    for kind in ("skeleton", "depth"):
        (tmp_path / kind).mkdir()
        for path in needs.data(f"msr_action3d/{kind}").glob("a0[3-7]_s0[1256]_e01*"):
            shutil.copy(path, tmp_path / kind)
    scores = []
    for more in ([], ["--depth"]):
        options = ["--json", "--method", "trajectory", "--protocol", "person-out", *more]
        assert main(["evaluate", str(tmp_path), *options]) == 0
        scores.append(json.loads(capsys.readouterr().out)["scores"][0]["accuracy"])
    assert scores[0] < scores[1]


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
    libraries = {"everyone": Recognizer()}
    for person in people:
        libraries[person.stem] = Recognizer()
        for example in machete_examples(person):
            libraries[person.stem].teach(*example)
            libraries["everyone"].teach(*example)
    for teacher, recognizer in libraries.items():
        for name, walk in walks.items():
            fired += [(teacher, name, event.gesture) for event in recognizer.spot(walk)]
    assert fired == []

"""Gestures fired in simulated rest, fidgeting and walking, with ten gestures taught.

python -m tests.benchmarks.false_events
"""

from collections import Counter

import numpy as np

from sensor_drivers.performer import Scene
from tests.recognition.motion.teaching import TEN, fired, taught


def idle(seed, seconds, **person):
    scene, rng = Scene(seed, dropouts=3, **person), np.random.default_rng(seed)
    while scene.time < seconds:
        place = rng.uniform((-1.5, 1.8), (1.5, 4.0)).tolist()
        scene.rest(rng.uniform(1, 8)).fidget(rng.uniform(5, 20))
        scene.walk(place, speed=rng.uniform(0.6, 1.4))
    return scene.clip()


def main():
    recognizers = {each: taught(*TEN, each=each) for each in (1, 2, 5)}
    for seed, person in enumerate(({}, {"noise": 0.01, "height": 1.6}, {"fps": 15, "height": 1.9})):
        hour = idle(seed, 3600, **person)
        for each, recognizer in recognizers.items():
            false = Counter(fired(recognizer, hour))
            print(f"{each} examples each, {person}: {false.total()} an hour", dict(false))


if __name__ == "__main__":
    main()

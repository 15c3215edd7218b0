"""The characters and the photo simulation that the scan tests share."""

import numpy as np

from benchmarks import simulated_camera as camera

CHARACTERS = "永东国酬爱郁灵鹰口日人我部建场展"


def write_photo(image, path, orientation=1, **conditions):
    photo = camera.simulate_photo(
        image, camera.CaptureConditions(**{"long_side_pixels": 1400} | conditions), np.random.default_rng(0)
    )
    return camera.save_photo(photo, path, orientation)

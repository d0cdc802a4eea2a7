"""Time from photo to result: python -m benchmarks.facade_speed [folder|sizes|start|many]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import DATA, best_seconds, command, print_table
from benchmarks.literal_boxes import literal_regularize
from examples.draw_facade import draw_house, photograph

PHOTOS = sorted((DATA / "facade/cmp/test").glob("*.jpg"))


def paper_seconds(photos):
    """DeepLabv3+ on MobileNetV2 in torch at 512 px, then the literal Algorithm 1, on one thread.

    The network has no trained weights, so the boxes are fitted to SegFormer's real predictions.
    """
    import segmentation_models_pytorch as smp
    import torch

    torch.set_num_threads(1)
    network = smp.DeepLabV3Plus("mobilenet_v2", encoder_weights=None, classes=6).eval()
    masks = sorted((DATA / "masks/segformer/predicted").glob("*.png"))

    def one(photo, mask):
        picture = cv2.imread(str(photo))
        small = torch.from_numpy(cv2.resize(picture, (512, 512)).transpose(2, 0, 1).copy())
        with torch.inference_mode():
            classes = network(small[None] / 255)[0].max(0).indices.to(torch.uint8).numpy()
        cv2.resize(classes, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        cv2.imencode(".png", literal_regularize(np.asarray(Image.open(mask))))

    one(photos[0], masks[0])
    pairs = list(zip(photos, masks[::3], strict=False))
    return best_seconds(lambda: [one(*pair) for pair in pairs], 1, warm=False) / len(pairs)


def folder():
    paper = paper_seconds(PHOTOS[::6])
    rows = [["the paper's pipeline", round(paper * 1000), 1.0]]
    for model in ("fast", "accurate"):
        each = command("facade", *PHOTOS, "--model", model, "--threads", 1)[0] / len(PHOTOS)
        rows.append([model, round(each * 1000), each / paper])
    print_table(["One thread", "ms a photo", "times the paper's"], rows)


def sizes():
    picture, rows = photograph(draw_house(border_m=3)[0], 20, -10)[0], []
    with tempfile.TemporaryDirectory() as work:
        for megapixels in (1, 12, 100):
            path, scale = (
                Path(work) / "house.jpg",
                (megapixels / (picture[..., 0].size / 1e6)) ** 0.5,
            )
            cv2.imwrite(str(path), cv2.resize(picture[..., ::-1], None, fx=scale, fy=scale))
            rows.append([f"{megapixels} MP", *command("facade", path)])
    print_table(["One oblique photo, whole command", "seconds", "peak MB"], rows)


def start():
    with tempfile.TemporaryDirectory() as cache:
        cold = command("facade", PHOTOS[0], MUNTIN_CACHE=cache, NUMBA_CACHE_DIR=cache)[0]
    call = [sys.executable, "-m", "muntin", "--help"]
    helping = best_seconds(lambda: subprocess.run(call, capture_output=True, check=True))
    rows = [
        ["first photo", cold],
        ["a later photo", command("facade", PHOTOS[0])[0]],
        ["--help", helping],
    ]
    print_table(["Whole command", "seconds"], rows)


def many():
    mask, rows = draw_house(floors=1, bays=2)[1][::8, ::8], []
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as work:
            content = cv2.imencode(".png", mask)[1].tobytes()
            for number in range(count):
                (Path(work) / f"{number}.png").write_bytes(content)
            rows.append([count, command("regularize", work, "--threads", 1)[1]])
    print_table(["Small masks in one folder", "peak MB"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in sys.argv[1:] or ("many", "sizes", "start", "folder"):
        {"folder": folder, "sizes": sizes, "start": start, "many": many}[part]()

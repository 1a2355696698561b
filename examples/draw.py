"""Draws a table of numbers, or enlarges a PGM picture, as a PNG file.

usage: python3 draw.py ripples.txt ripples.png
"""

import sys

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

WIDTH = 640


def colour(field: NDArray[np.float64]) -> Image.Image:
    """White is the median, blue is below it and red above."""
    offsets = field - np.median(field)
    shades = np.clip(offsets / np.percentile(np.abs(offsets), 84), -1, 1)
    grey = Image.fromarray((127.5 + 127.5 * shades).astype(np.uint8))
    return ImageOps.colorize(grey, black="#14508c", mid="white", white="#b4321e")


source, target = sys.argv[1:]
picture = Image.open(source) if source.endswith(".pgm") else colour(np.loadtxt(source))
size = (WIDTH, WIDTH * picture.height // picture.width)
picture.resize(size, Image.BICUBIC).quantize(256).save(target, optimize=True)

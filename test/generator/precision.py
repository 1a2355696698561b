"""Rewrites a program, which is generated in float, for another precision.

The type `single` stands for a float that stays one.
"""

import re

# "promoted" has float data, and double constants and maths calls.
PRECISIONS = {"emulated": 4, "promoted": 2, "demoted": 1}
FLAGS = {"emulated": ["--emulate-double"], "demoted": ["--demote-double"]}
FUNCTIONS = "fabs|fma|fmin|fmax|sqrt|cbrt|exp|log|sin|cos|tanh|atan|pow|floor|copysign"


def with_precision(text, precision):
    if precision != "float":
        text = re.sub(r"(\d\.\d+)f\b", r"\1", text)
        text = re.sub(rf"\b({FUNCTIONS})f\(", r"\1(", text)
    if precision in FLAGS:
        text = re.sub(r"\bfloat\b", "double", text)
    if precision == "emulated":
        text = text.replace("%.8e", "%.16e")
    return re.sub(r"\bsingle\b", "float", text)

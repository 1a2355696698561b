"""Prints the modelled cycles of scalar loops beside those measured on a CS-3.

simulator-evidence.md names the source. The loops here do the same operations as the
measured ones, on 512 elements.
"""

import sys

from cycles import cycles_of

PROGRAM = """
const time = @import_module("<time>");
const math = @import_module("<math>");
var p: [512]f32;
var q: [512]f32;
var start: [3]u16;
var end: [3]u16;
fn timed(w: f32) void {{
  var s: f32 = 0.0;
  {nest}
  out[1] = s;
}}
fn run() void {{
  for (@range(u16, 512)) |k| {{ p[k] = if (k % 2 == 0) 0.5 else -0.5; }}
  time.enable_tsc();
  time.get_timestamp(&start);
  timed(p[0]);
  time.get_timestamp(&end);
  out[0] = 65536.0 * (@as(f32, end[1]) - @as(f32, start[1])) +
      @as(f32, end[0]) - @as(f32, start[0]);
  done();
}}
"""


def loop(body, counter="k", count=512):
    return f"for (@range(u16, {count})) |{counter}| {{ {body} }}"


def seven_points():
    body = "const k = 64 * a + 8 * b + c; s = 6.0 * p[k];"
    for axis, stride in (("c", 1), ("b", 8), ("a", 64)):
        body += f"if ({axis} != 0) s += w * p[k - {stride}];"
        body += f"if ({axis} != 7) s += w * p[k + {stride}];"
    return loop(loop(loop(body + "q[k] = s;", "c", 8), "b", 8), "a", 8)


# The name, the loop, the cycles on a CS-3, and the error that is allowed.
MEASURED = [
    ("saxpy", loop("q[k] = w * p[k] + q[k];"), 11277, 0.1),
    ("relu", loop("const v = p[k]; q[k] = if (v > 0.0) v else 0.0;"), 10252, 0.1),
    ("sigmoid", loop("q[k] = 1.0 / (1.0 + math.exp_f32(-p[k]));"), 113757, 0.1),
    ("7-point, with guards", seven_points(), 36839, 0.1),
    ("dot product", loop("s += p[k] * q[k];"), 10767, 0.1),
    ("squared error", loop("const d = p[k] - q[k]; s += d * d;"), 12308, 0.1),
    ("running sum", loop("s += p[k]; q[k] = s;"), 8718, 0.1),
    # The chip runs the two shortest loops faster than the others imply.
    ("sum", loop("s += p[k];"), 6670, 0.16),
    ("maximum", loop("const v = p[k]; if (v > s) s = v;"), 7167, 0.16),
]

misses = 0
for name, nest, measured, allowed in MEASURED:
    cycles = cycles_of("wse3", PROGRAM.format(nest=nest))
    error = cycles / measured - 1
    print(f"| {name} | {cycles:,} / {measured:,} ({error:+.1%}) |")
    misses += abs(error) > allowed
sys.exit(misses)

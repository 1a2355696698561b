// The pictures of the HTML report. page.css gives their colours.
#include "report/Printers.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::report;

namespace {
struct Point {
  double x, y;
};
} // namespace

/// x runs right, y down, and the local axis away from the viewer. No small
/// offset along it lands on a point of the plane.
static Point project(const std::array<int64_t, 3> &offset, double unit) {
  auto [x, y, z] = offset;
  return {unit * (double(x) + 0.43 * double(z)),
          unit * (double(y) - 0.29 * double(z))};
}

void report::drawStencil(const Read &read, raw_ostream &out) {
  constexpr double kRadius = 66;
  double reach = 2;
  for (const auto &offset : read.offsets) {
    Point point = project(offset, 1);
    reach = std::max({reach, std::abs(point.x), std::abs(point.y)});
  }
  out << R"(<svg class="stencil" viewBox="-85 -85 170 170" role="img" )"
         R"(aria-label="The offsets that are read">)"
         R"(<path class="axis" d="M-76 0H76M0-76V76M-63 42.5L63-42.5"/>)"
         R"(<text x="76" y="13">x</text><text x="6" y="80">y</text>)"
         R"(<text x="52" y="-47">local</text>)";
  for (const auto &offset : read.offsets) {
    auto [x, y, z] = offset;
    Point point = project(offset, kRadius / reach);
    out << formatv(R"(<circle class="{0}" cx="{1:F1}" cy="{2:F1}" r="{3:F1}">)"
                   "<title>{4}, {5}, {6}</title></circle>",
                   x || y ? "remote"
                   : z    ? "local"
                          : "centre",
                   point.x, point.y, std::max(2.0, 7 - 0.8 * reach), x, y, z);
  }
  out << "</svg>";
}

void report::drawPes(const Report &report, raw_ostream &out) {
  constexpr int64_t kMostLines = 48;
  auto [width, height] = report.fabric;
  double unit = std::min(24.0, 220.0 / double(std::max(width, height)));
  double right = std::max(unit * double(width), 4.0),
         bottom = std::max(unit * double(height), 4.0);
  out << formatv(R"(<svg width="{0:F0}" height="{1:F0}" viewBox="0 0 {2} {3}" )"
                 R"(preserveAspectRatio="none" role="img" )"
                 R"(aria-label="The PEs and the sweeps that cover them">)"
                 R"(<rect class="idle" width="{2}" height="{3}"/>)",
                 right, bottom, width, height);
  for (const Sweep &sweep : report.sweeps) {
    auto inPes = [&](int64_t points, unsigned dim) {
      return double(points) / double(report.tile[dim]);
    };
    out << formatv(R"(<rect class="swept" x="{0:F3}" y="{1:F3}" )"
                   R"(width="{2:F3}" height="{3:F3}"/>)",
                   inPes(sweep.lower[0], 0), inPes(sweep.lower[1], 1),
                   inPes(sweep.upper[0] - sweep.lower[0], 0),
                   inPes(sweep.upper[1] - sweep.lower[1], 1));
  }
  if (std::max(width, height) <= kMostLines) {
    out << R"(<path class="seam" d=")";
    for (int64_t x = 1; x < width; ++x)
      out << formatv("M{0} 0V{1}", x, height);
    for (int64_t y = 1; y < height; ++y)
      out << formatv("M0 {0}H{1}", y, width);
    out << R"("/>)";
  }
  out << "</svg>";
}

void report::drawWafer(const Report &report, raw_ostream &out) {
  constexpr int64_t kSmallestMark = 12;
  const TargetFacts &facts = factsOf(report.chip);
  out << formatv(R"(<svg height="220" viewBox="0 0 {0} {1}" role="img" )"
                 R"(aria-label="The part of the wafer that is used">)"
                 R"(<rect class="idle" width="{0}" height="{1}"/>)"
                 R"(<rect class="used" width="{2}" height="{3}"/></svg>)",
                 facts.width, facts.height,
                 std::max(report.fabric[0], kSmallestMark),
                 std::max(report.fabric[1], kSmallestMark));
}

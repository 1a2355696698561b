// One page with no script and no outside resource.
#include "report/Printers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::report;

/// The classes `c0` and on of page.css, and its greys `g0` and on.
constexpr size_t kColours = 6;

static std::string escaped(StringRef text) {
  std::string html;
  raw_string_ostream stream(html);
  printHTMLEscaped(printable(text), stream);
  return html;
}

namespace {
struct Share {
  std::string label, detail, colour;
  double amount;
};
} // namespace

static void printBar(ArrayRef<Share> shares, double total, raw_ostream &out) {
  out << R"(<div class="bar">)";
  for (const Share &share : shares)
    if (share.amount > 0)
      out << formatv(R"(<span class="{0}" style="width:{1:F2}%" title="{2}">)"
                     "</span>",
                     share.colour, 100 * share.amount / total,
                     escaped(share.label));
  out << "</div>\n";
}

static void printKey(ArrayRef<Share> shares, raw_ostream &out,
                     function_ref<std::string(double)> spell = whole) {
  out << "<table>\n";
  for (const Share &share : shares)
    out << formatv(R"(<tr><th><i class="{0}"></i>{1}<td class="number">{2})"
                   R"(<td class="faint">{3})"
                   "\n",
                   share.colour, escaped(share.label), spell(share.amount),
                   escaped(share.detail));
  out << "</table>\n";
}

static void printSource(const SourceLine &place, raw_ostream &out) {
  if (!place.text.empty())
    out << "<pre>" << escaped(place.text) << "</pre>\n";
}

static void printSpeed(const Report &report, raw_ostream &out) {
  out << "<section><h3>Speed</h3><p>" << escaped(stepOf(report))
      << "</p>\n<table>\n";
  for (const auto &[label, figure] : figuresOf(report))
    out << "<tr><th>" << label << "<td>" << figure << "\n";
  out << "</table></section>\n";
}

static void printCycles(const Report &report, raw_ostream &out) {
  std::vector<Share> shares;
  for (auto [i, name] : enumerate(kActivityNames))
    shares.push_back(
        {name.label.str(), "", formatv("c{0}", i), report.step.cycles[i]});
  Share bound{"lower bound", "", "g0", report.bound.cycles()};
  double longest = std::max(report.step.totalCycles(), bound.amount);
  out << "<section><h3>Cycles of a step</h3>\n";
  printBar(shares, longest, out);
  printBar(bound, longest, out);
  shares.push_back(bound);
  printKey(shares, out);
  out << "</section>\n";
}

static void printRun(const Report &report, raw_ostream &out) {
  out << R"(<section class="wide"><h3>End to end</h3><p>)"
      << summaryOfRun(report) << "</p>\n";
  std::vector<Share> shares;
  for (auto [i, part] : enumerate(partsOfRun(report)))
    shares.push_back(
        {part.key.str(), part.detail, formatv("c{0}", i), part.seconds});
  printBar(shares, report.run.seconds(), out);
  printKey(shares, out, secondsOf);
  out << "</section>\n";
}

/// The lines that cost something, with those around them.
static void printListing(ArrayRef<LineCost> costs, double cycles,
                         raw_ostream &out) {
  constexpr unsigned kContext = 4;
  const SourceLine &first = costs.front().place;
  out << "<h4>" << escaped(first.file.empty() ? "An unknown file" : first.file)
      << R"(</h4><table class="listing">)"
      << R"(<tr><th class="number">cycles<th class="number">bytes<th><th>)";
  std::vector<std::string> text = linesOfFile(first.file);
  auto printLine = [&](unsigned number, const LineCost *cost) {
    double own = cost ? cost->work.totalCycles() : 0;
    double bytes = cost ? cost->hostBytes : 0;
    out << formatv(R"(<tr style="--heat:{0:F2}"><td class="number">{1})"
                   R"(<td class="number">{2}<td class="number faint">{3})"
                   "<td><code>{4}</code>\n",
                   cycles > 0 ? own / cycles : 0, own > 0 ? whole(own) : "",
                   bytes > 0 ? whole(bytes) : "", number,
                   number - 1 < text.size() ? escaped(text[number - 1]) : "");
  };
  unsigned next = 1;
  for (auto [i, cost] : enumerate(costs)) {
    unsigned line = cost.place.line;
    if (line > next + kContext) {
      out << (i > 0 ? "<tr><td><td><td><td>&#8942;\n" : "");
      next = line - kContext;
    }
    for (; next < line; ++next)
      printLine(next, nullptr);
    printLine(line, &cost);
    size_t end =
        i + 1 < costs.size() ? costs[i + 1].place.line : text.size() + 1;
    for (next = line + 1; next < end && next <= line + kContext; ++next)
      printLine(next, nullptr);
  }
  out << "</table>\n";
}

static void printLines(const Report &report, raw_ostream &out) {
  out << R"(<section class="wide"><h3>Source</h3><p>Cycles of a step, and )"
         "bytes copied between host and wafer in a launch.</p>\n";
  for (ArrayRef<LineCost> rest = report.lines; !rest.empty();) {
    ArrayRef<LineCost> file = rest.take_while([&](const LineCost &line) {
      return line.place.file == rest.front().place.file;
    });
    printListing(file, report.step.totalCycles(), out);
    rest = rest.drop_front(file.size());
  }
  out << "</section>\n";
}

static void printPes(const Report &report, raw_ostream &out) {
  const TargetFacts &facts = factsOf(report.chip);
  out << R"(<section><h3>PEs</h3><div class="figures"><figure>)";
  drawPes(report, out);
  out << "<figcaption>Sweeps cover the blue part;<br>the rest holds boundary "
         "values.</figcaption></figure>\n<figure>";
  drawWafer(report, out);
  out << formatv("<figcaption>{0} of the wafer's<br>{1} PEs",
                 whole(report.fabric[0] * report.fabric[1]),
                 whole(facts.width * facts.height))
      << "</figcaption></figure></div></section>\n";
}

static void printMemory(const Report &report, raw_ostream &out) {
  std::vector<Share> shares;
  for (auto [i, array] : enumerate(report.arrays))
    shares.push_back({array.name, layoutOf(array),
                      formatv("c{0}", i % kColours), double(array.bytes)});
  for (auto [i, overhead] : enumerate(report.overheads))
    shares.push_back(
        {overhead.name, "", formatv("g{0}", i), double(overhead.bytes)});
  int64_t limit = factsOf(report.chip).memoryBytes;
  out << formatv("<section><h3>Memory</h3><p>{0} of {1} bytes on each PE</p>\n",
                 whole(report.bytes()), whole(limit));
  printBar(shares, double(limit), out);
  printKey(shares, out);
  out << "</section>\n";
}

static void printSweeps(const Report &report, raw_ostream &out) {
  out << R"(<section class="wide"><h3>Stencils</h3><p>Orange offsets cross )"
         "the grid of PEs; blue ones stay in a column.</p>\n";
  for (const Sweep &sweep : report.sweeps) {
    out << "<h4>" << escaped(positionOf(sweep.place));
    if (!sweep.writes.empty())
      out << " writes " << escaped(join(sweep.writes, ", "));
    out << "</h4>\n";
    printSource(sweep.place, out);
    out << R"(<div class="figures">)";
    for (const Read &read : sweep.reads) {
      out << "<figure>";
      drawStencil(read, out);
      out << "<figcaption><b>" << escaped(read.array) << "</b> at "
          << offsetsOf(read) << "</figcaption></figure>\n";
    }
    out << "</div>\n";
  }
  out << "</section>\n";
}

static void printScalarStatements(const Report &report, raw_ostream &out) {
  out << R"(<section class="wide"><h3>Left scalar</h3>)" << "\n";
  if (report.scalarStatements.empty())
    out << "<p>None.</p>\n";
  for (const auto &[place, reason, remedy] : report.scalarStatements) {
    out << "<h4>" << escaped(positionOf(place) + ": " + reason) << "</h4>\n";
    printSource(place, out);
  }
  out << "</section>\n";
}

void report::printHtml(ArrayRef<Report> reports, raw_ostream &out) {
  out << R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>stencil-translate report</title>
<style>
)" <<
#include "report/page.css.inc"
      << "</style>\n<h1>stencil-translate report</h1>\n<p>" << kCaveat
      << "</p>\n";
  for (const Report &report : reports) {
    out << "<article><header><h2>" << escaped(report.kernel) << "</h2><p>"
        << mappingOf(report) << "</p></header>\n";
    printSpeed(report, out);
    printCycles(report, out);
    printRun(report, out);
    printLines(report, out);
    printPes(report, out);
    printMemory(report, out);
    printSweeps(report, out);
    printScalarStatements(report, out);
    out << "</article>\n";
  }
  out << "</html>\n";
}

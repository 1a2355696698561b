// The three forms of a report, and the wording that they share.
#ifndef STENCIL_REPORT_PRINTERS_H
#define STENCIL_REPORT_PRINTERS_H

#include "report/Report.h"

namespace stencil::report {

void printText(llvm::ArrayRef<Report> reports, llvm::raw_ostream &stream);
void printJson(llvm::ArrayRef<Report> reports, llvm::raw_ostream &stream);
void printHtml(llvm::ArrayRef<Report> reports, llvm::raw_ostream &stream);

/// Inline SVG, which holds none of the user's text.
void drawStencil(const Read &read, llvm::raw_ostream &stream);
void drawPes(const Report &report, llvm::raw_ostream &stream);
void drawWafer(const Report &report, llvm::raw_ostream &stream);

struct ActivityName {
  llvm::StringLiteral key, label;
};
constexpr ActivityName kActivityNames[model::kActivities] = {
    {"vector", "vector operations"},   {"clashes", "bank clashes and strides"},
    {"set_up", "starting operations"}, {"scalar", "scalar code and loops"},
    {"exchange", "exchanges"},         {"latency", "waiting on the fabric"}};

constexpr llvm::StringLiteral kCaveat =
    "Cycles are modelled. The CSL has never been compiled by cslc or run on a "
    "wafer.";

/// The user's text as valid UTF-8 with no control character.
std::string printable(llvm::StringRef text);
/// A whole number with commas between its thousands.
std::string whole(double number);
/// Without their line ends; none if the file cannot be read.
std::vector<std::string> linesOfFile(llvm::StringRef path);
std::string positionOf(const SourceLine &place);
std::string mappingOf(const Report &report);
/// An array's shape, and how it lies on the PEs.
std::string layoutOf(const Allocation &array);
std::string stepOf(const Report &report);
std::string offsetsOf(const Read &read);
/// The figures on speed, each with its label.
std::vector<std::pair<std::string, std::string>>
figuresOf(const Report &report);

struct RunPart {
  llvm::StringRef key, label;
  double seconds;
  std::string detail;
};
/// The load comes first.
std::vector<RunPart> partsOfRun(const Report &report);
RunPart largestOf(llvm::ArrayRef<RunPart> parts);
std::string summaryOfRun(const Report &report);
std::string secondsOf(double seconds);

} // namespace stencil::report

#endif // STENCIL_REPORT_PRINTERS_H

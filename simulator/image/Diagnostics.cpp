#include "simulator/image/Diagnostics.h"

using namespace cslsim;

std::string Location::str() const {
  if (!file)
    return "csl-sim";
  return formatv("{0}:{1}:{2}", file->name, line, column);
}

void Failure::note(Location at, const Twine &text) {
  constexpr unsigned mostNotes = 6;
  if (notes++ < mostNotes)
    message += ("\n" + at.str() + ": note: " + text).str();
}

void cslsim::fail(Location at, const Twine &message) {
  throw Failure{(at.str() + ": error: " + message).str()};
}

void cslsim::failNotModelled(Location at, const Twine &feature) {
  fail(at, "the simulator does not model " + feature);
}

bool Warnings::isNew(Location at, StringRef rule) const {
  return !seen.contains({at.file, at.line, at.column, rule});
}

void Warnings::add(Location at, StringRef rule, const Twine &message) {
  if (seen.insert({at.file, at.line, at.column, rule}).second)
    messages.push_back(
        (at.str() + ": warning: " + message + " [" + rule + "]").str());
}

// The choices that a user makes about a translation.
#ifndef STENCIL_LOWERING_MODEL_OPTIONS_H
#define STENCIL_LOWERING_MODEL_OPTIONS_H

#include "dialects/Target.h"

#include <string>
#include <vector>

namespace stencil {

enum class Exchange { Auto, Buffered, Streamed };

struct Options {
  Chip chip = Chip::Wse3;
  Sdk sdk = Sdk::V2_10;
  /// The most PEs to use, as width and height; empty for the whole wafer.
  std::vector<int64_t> fabric;
  /// The array axes to spread over the PEs; empty lets the mapper choose.
  std::vector<int64_t> distribute;
  /// The points of each distributed axis on a PE; empty lets the mapper choose.
  std::vector<int64_t> tile;
  bool strictFloats = false;
  bool demoteDouble = false;
  bool emulateDouble = false;
  /// False for -O0: the general path alone.
  bool optimise = true;
  Exchange exchange = Exchange::Auto;
  /// Zero lets the compiler choose.
  int64_t chunks = 0;
  /// The pass after which to print the IR, or "all".
  std::string printAfter;

  bool forcesExchange() const { return exchange != Exchange::Auto || chunks; }
};

} // namespace stencil

#endif // STENCIL_LOWERING_MODEL_OPTIONS_H

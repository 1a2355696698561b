// How a user's arrays are described, converted, placed and compared.
#include "runtime/Check.h"
#include "runtime/Overlap.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

using namespace stencil::runtime;
using llvm::cantFail;
using llvm::StringRef;

namespace {

/// A 3 by 2 array, with its rows on two PEs along x and a copy along y.
constexpr StringRef kManifest = R"({
  "format": 1, "name": "k", "target": "wse3", "sdk": "2.10",
  "width": 2, "height": 2, "entry": "run", "cslc": ["cslc", "layout.csl"],
  "symbols": [{"name": "data", "type": "f32", "elements": 5}],
  "arrays": [{
    "name": "u", "argument": 0, "host_type": "i32", "shape": [3, 2],
    "written": true,
    "host": {"offset": 0, "strides": [2, 1], "first": 0, "end": 6},
    "grid": [{"axis": 0, "origin": 1, "tile": 2}, null],
    "symbol": "data", "offset": 1, "strides": [2, 1]}],
  "inputs": [], "outputs": [], "faults": []})";

std::string edited(StringRef from, StringRef to) {
  return kManifest.str().replace(kManifest.find(from), from.size(), to);
}

Manifest manifestWith(StringRef from = "", StringRef to = "") {
  return cantFail(Manifest::parse(edited(from, to)));
}

llvm::Expected<HostArray> bind(const Manifest &manifest, void *address,
                               Buffer buffer = {"u"}) {
  buffer.address = static_cast<char *>(address);
  return HostArray::bind(manifest, manifest.arrays.front(), buffer);
}

LaunchData scattered(const HostArray &array) {
  LaunchData transfer;
  cantFail(array.scatter(transfer));
  return transfer;
}

using Words = std::vector<uint32_t>;
const Words kOneToSix = {0, 0, 0, 1, 2, 0, 3, 4, 5, 6};

TEST(Manifest, RefusesWhatWouldReachOutsideASymbol) {
  for (auto [from, to] : {std::pair{R"("elements": 5)", R"("elements": 4)"},
                          {R"("origin": 1)", R"("origin": 2)"},
                          {R"("origin": 1)", R"("origin": -1)"},
                          {R"("tile": 2)", R"("tile": 0)"},
                          {R"("axis": 0)", R"("axis": 2)"},
                          {"[3, 2]", "[3, -2]"},
                          {"[3, 2]", "[3]"},
                          {R"("symbol": "data")", R"("symbol": "other")"}})
    EXPECT_EQ(toString(Manifest::parse(edited(from, to)).takeError()),
              "kernel.json places 'u' outside its symbol or its PEs")
        << to;
}

TEST(Manifest, NamesABadField) {
  EXPECT_TRUE(
      toString(Manifest::parse(edited("i32", "i31")).takeError())
          .ends_with("unknown type at kernel.json.arrays[0].host_type"));
}

TEST(HostType, NarrowsOnlyWhatFits) {
  HostType i64 = *HostType::parse("i64"), u64 = *HostType::parse("u64");
  int64_t least = INT32_MIN, tooLow = least - 1, tooHigh = -least;
  EXPECT_EQ(i64.toWord(&least), 0x80000000);
  EXPECT_FALSE(i64.toWord(&tooLow));
  EXPECT_FALSE(i64.toWord(&tooHigh));
  EXPECT_FALSE(u64.toWord(&tooHigh));
}

TEST(HostType, KeepsOnlyTheLowBitsOfANarrowValue) {
  std::array<uint8_t, 2> bytes = {7, 7};
  HostType::parse("bool")->fromWord(0xfffe, bytes.data());
  EXPECT_EQ(bytes, (std::array<uint8_t, 2>{0, 7}));
  HostType::parse("u8")->fromWord(0x1ff, bytes.data());
  EXPECT_EQ(bytes, (std::array<uint8_t, 2>{255, 7}));
  EXPECT_EQ(HostType::parse("f16")->fromDouble(1.5), 0x3e00U);
}

TEST(HostArray, CutsOneAxisAndCopiesAlongTheOtherOnlyIfTheRowsDiffer) {
  Manifest manifest = manifestWith();
  int values[] = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(scattered(cantFail(bind(manifest, values))).symbols["data"],
            kOneToSix);

  // As when the symbol also holds an array that is cut both ways.
  manifest.symbols.front().isSameAlong = {};
  Words twice = kOneToSix;
  llvm::append_range(twice, kOneToSix);
  EXPECT_EQ(scattered(cantFail(bind(manifest, values))).symbols["data"], twice);
}

TEST(HostArray, FollowsRowPointers) {
  Manifest manifest = manifestWith(R"([2, 1], "first": 0, "end": 6)",
                                   R"([0, 1], "first": 0, "end": 2)");
  int values[] = {5, 6, 1, 2, 3, 4};
  int *rows[] = {values + 2, values + 4, values};
  auto bindRows = [&] {
    return bind(manifest, static_cast<void *>(rows),
                {.name = "u", .tableLevels = 1});
  };
  EXPECT_EQ(scattered(cantFail(bindRows())).symbols["data"], kOneToSix);
  rows[2] = rows[0] + 1;
  EXPECT_TRUE(toString(refuseOverlap(cantFail(bindRows()), {}))
                  .starts_with("rows of 'u' overlap"));
  rows[2] = nullptr;
  EXPECT_EQ(toString(bindRows().takeError()), "'u[2]' is null");
}

TEST(HostArray, TouchesNothingOutsideItsRange) {
  Manifest manifest =
      manifestWith(R"("first": 0, "end": 6)", R"("first": 1, "end": 5)");
  std::vector<int> values(6, -1);
  cantFail(bind(manifest, values.data()))
      .gather({{{"data", Words(20)}}}, {{{"data", kOneToSix}}});
  EXPECT_EQ(values, (std::vector{-1, 2, 3, 4, 5, -1}));
}

TEST(HostArray, StoresOnlyWhatTheKernelChanged) {
  Manifest manifest = manifestWith("i32", "f64");
  std::vector<double> values(6, 0.1);
  HostArray array = cantFail(bind(manifest, values.data()));
  LaunchData sent = scattered(array), received = sent;
  received.symbols["data"][4] = std::bit_cast<uint32_t>(2.5F);
  values[3] = 7; // As another thread might.
  array.gather(sent, received);
  EXPECT_EQ(values, (std::vector{0.1, 2.5, 0.1, 7.0, 0.1, 0.1}));
}

TEST(Overlap, MembersOfOneArrayMayInterleave) {
  Manifest manifest = manifestWith();
  int records[13] = {};
  auto member = [&](const char *name, int first) {
    return cantFail(
        bind(manifest, records + first, {.name = name, .recordBytes = 8}));
  };
  EXPECT_EQ(toString(refuseOverlap({member("a", 0), member("b", 1)}, {})), "");
  EXPECT_NE(toString(refuseOverlap({member("a", 0), member("b", 2)}, {})), "");
  EXPECT_TRUE(
      toString(refuseOverlap(member("a", 0), Variable{"x", records + 4, 4}))
          .find("'x'") != std::string::npos);
}

TEST(Check, AllowsRoundingButNotInfinityOrNaN) {
  HostType f32 = *HostType::parse("f32");
  auto admits = [&](float expected, float actual) {
    return Tolerance{1e-4, 1}.admits(f32, std::bit_cast<uint32_t>(expected),
                                     std::bit_cast<uint32_t>(actual));
  };
  EXPECT_TRUE(admits(0, 9e-5F));
  EXPECT_FALSE(admits(0, 2e-4F));
  EXPECT_TRUE(admits(1000, 1000.09F));
  EXPECT_TRUE(admits(NAN, -NAN));
  EXPECT_TRUE(admits(INFINITY, INFINITY));
  EXPECT_FALSE(admits(INFINITY, 1));
  EXPECT_FALSE(admits(1, NAN));
}

} // namespace

// How copies are cut and ordered for the SDK.
#include "runtime/Request.h"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

using namespace stencil::runtime;
using llvm::StringRef;

namespace {

using Words = std::vector<uint32_t>;
const SymbolWindow kWindow{
    .symbol = "u", .x = 1, .width = 3, .height = 2, .elements = 2};

std::pair<std::string, Words> printed(const Request &request) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  request.print(stream);
  auto [commands, bytes] = StringRef(text).split('\n');
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return {commands.str(), words};
}

TEST(Request, CutsColumnsAndTurnsOnlyLargeBands) {
  Words words(12), back(12);
  std::iota(words.begin(), words.end(), 0);
  Request request({.band = 8, .columnMajor = 8});
  request.write(kWindow, words);
  request.read(kWindow, back);
  auto [commands, sent] = printed(request);
  EXPECT_EQ(sent, (Words{0, 6, 2, 8, 1, 7, 3, 9, 4, 5, 10, 11}));
  EXPECT_EQ(StringRef(commands).count(R"("area":[1,0,2,2,2])"), 2U);
  EXPECT_EQ(StringRef(commands).count(R"("area":[3,0,1,2,2])"), 2U);

  StringRef reply(reinterpret_cast<const char *>(sent.data()), 4 * sent.size());
  EXPECT_FALSE(request.takeReply(reply.drop_back(4)));
  EXPECT_TRUE(request.takeReply(reply));
  EXPECT_EQ(back, words);
}

TEST(Request, SendsARepeatedRowOnce) {
  Words row = {1, 2, 3, 4, 5, 6};
  Request request({.band = 4, .columnMajor = 1});
  request.write(kWindow, row);
  auto [commands, sent] = printed(request);
  EXPECT_EQ(sent, row);
  EXPECT_EQ(StringRef(commands).count(R"("do":"repeat")"), 2U);
}

} // namespace

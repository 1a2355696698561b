// The declarations of the CSL library against its text, and its resources
// against what Cerebras documents.
#include "dialects/csl/Routine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>
#include <set>

using namespace llvm;
using namespace csl;
using stencil::Chip;

/// With single spaces between its words.
static std::string textOf(StringRef file) {
  auto buffer = MemoryBuffer::getFile(LIBRARY_FOLDER + file + ".csl");
  SmallVector<StringRef> words;
  if (buffer)
    SplitString((*buffer)->getBuffer(), words);
  return join(words, " ");
}

static std::string signatureOf(const Routine &routine) {
  SmallVector<std::string> parameters;
  for (const Parameter &parameter : routine.parameters)
    if (parameter.kind != ValueKind::Heading)
      parameters.push_back(((parameter.isComptime ? "comptime " : "") +
                            parameter.name + ": " + spellingOf(parameter.kind))
                               .str());
  return ("fn " + routine.function() + "(" + join(parameters, ", ") + ") " +
          (routine.result ? spellingOf(*routine.result) : "void") + " {")
      .str();
}

TEST(Routines, AreDeclaredAsTheyAreWritten) {
  for (const Routine *routine : allRoutines()) {
    EXPECT_TRUE(
        StringRef(textOf(routine->file())).contains(signatureOf(*routine)))
        << routine->file().str() << ".csl lacks " << signatureOf(*routine);
    std::string import = ("@import_module(\"" + routine->file() + ".csl").str();
    EXPECT_TRUE(routine->within.empty() ||
                StringRef(textOf(routine->within)).contains(import))
        << routine->name.str();
  }
}

TEST(Routines, HaveOneDeclarationEachWithItsCosts) {
  for (const Routine *routine : allRoutines()) {
    SCOPED_TRACE(routine->name.str());
    EXPECT_EQ(findRoutine(routine->name), routine);
    EXPECT_GT(routine->codeBytes, 0);
    EXPECT_TRUE(routine->cost || routine->cycles > 0);
    EXPECT_EQ(routine->isCollective(), routine->services.any());
  }
}

static void expectApart(ArrayRef<Grant> grants,
                        SmallVector<int64_t> Grant::*kind, int64_t first,
                        int64_t last, size_t shared = 0) {
  std::multiset<int64_t> all;
  for (const Grant &grant : grants)
    if (grant.isUsed)
      all.insert((grant.*kind).begin(), (grant.*kind).end());
  EXPECT_EQ(std::set(all.begin(), all.end()).size() + shared, all.size());
  for (int64_t number : all)
    EXPECT_TRUE(first <= number && number <= last) << number;
}

TEST(Resources, KeepClearOfMemcpyAndOfEachOther) {
  for (Chip chip : {Chip::Wse2, Chip::Wse3})
    for (unsigned mask = 0; mask < 1U << kServices; ++mask) {
      SCOPED_TRACE(mask);
      Services used;
      for (unsigned service = 0; service < kServices; ++service)
        if (mask >> service & 1)
          used.set(service);
      std::vector<Grant> grants = grantResources(used, chip);
      bool isWse2 = chip == Chip::Wse2;
      expectApart(grants, &Grant::colours, 0, 19);
      expectApart(grants, &Grant::inputQueues, 2, 7);
      expectApart(grants, &Grant::outputQueues, 1, isWse2 ? 5 : 7,
                  /*shared=*/isWse2 && used[Fan] && used[Cross]);
      expectApart(grants, &Grant::microthreads, 1, 7);
      expectApart(grants, &Grant::tasks, 8, 20);
      // On the WSE-2 a colour that reaches a PE is also the id of a task.
      for (const Grant &grant : grants)
        for (int64_t task : grants[Tasks].tasks)
          EXPECT_FALSE(is_contained(grant.colours, task));
    }
}

#include "frontend/host/LaunchChoices.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostView.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/program/SameType.h"
#include "frontend/program/WholeProgram.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// Each element of a list is a copy of the loop's body in the imported IR.
constexpr int64_t kLongestList = 8, kLongestInnerList = 4,
                  kLongestDeclaredList = 32;

bool LaunchChoices::isHostsFunction(const Address &target) {
  return !target.objects.empty() && !target.mayBeNull &&
         llvm::all_of(target.objects, [](const Object *object) {
           return object->host && object->type->isFunctionType();
         });
}

static const Object &pointerTo(const Object &function) {
  return *function.parent->parent;
}

/// Whether text at the end of its file can take the function's address.
static bool isNameable(const FunctionDecl *function) {
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  return function->getIdentifier() && !function->getParentFunctionOrMethod() &&
         !llvm::all_of(function->redecls(),
                       std::mem_fn(&Decl::isLocalExternDecl)) &&
         (!method || (method->isStatic() && method->getAccess() == AS_public));
}

static bool isSameFunction(const FunctionDecl *one, const FunctionDecl *other) {
  return one == other ||
         (one->isExternallyVisible() && other->isExternallyVisible() &&
          symbolOf(one) == symbolOf(other));
}

static std::string namesOf(ArrayRef<const FunctionDecl *> functions) {
  return llvm::join(
      llvm::map_range(functions, std::mem_fn(&NamedDecl::getNameAsString)),
      ", ");
}

/// Whether the launch gets `answer` from `expression`. The text of a question
/// changes when its object is met outside the lists that have guarded it.
static bool isAnswerTo(Value answer, StringRef expression,
                       const HostView &host) {
  auto argument = dyn_cast_or_null<mlir::BlockArgument>(answer);
  return argument && host.objectOf(argument).host->getText() == expression;
}

Value LaunchChoices::ask(QualType type, const std::string &key,
                         const std::string &name,
                         const std::string &expression) {
  Object &answer = tree.makeObject(type, key, name);
  answer.host = HostPlace::named(expression, ast);
  host.open(answer);
  return answer.fixed->scalar;
}

Value LaunchChoices::isSet(const Object &array) {
  entries.needRealObject(array);
  if (!context.options.bindAtLaunch || facts.assumesNonNull ||
      context.isModelling || !array.host || !array.type.isNull())
    return {};
  facts.hasNullTests = true;
  std::string test = array.ifReachable("(" + array.host->start() + " != 0)");
  if (!isAnswerTo(nullTests.lookup(&array), test, host))
    nullTests[&array] =
        ask(ast.BoolTy, array.key + "/set", array.name + " != NULL", test);
  return nullTests[&array];
}

Value LaunchChoices::areOneArray(const Address &left, const Address &right) {
  for (const Object *array :
       llvm::concat<Object *const>(left.arrays, right.arrays))
    entries.needRealObject(*array);
  auto isStart = [&](const Address &pointer) {
    return pointer.arrays.size() == 1 && pointer.arrays[0]->host &&
           pointer.rows.empty() && constantOf(pointer.offset) == 0 &&
           !facts.origins.contains(pointer.arrays[0]->key);
  };
  if (!context.options.bindAtLaunch || !isStart(left) || !isStart(right))
    return {};
  const Object &one = *left.arrays[0], &other = *right.arrays[0];
  auto startOf = [](const Object &array) {
    return array.ifReachable(array.type.isNull() ? array.host->start()
                                                 : array.host->address());
  };
  return ask(ast.BoolTy, one.key + "==" + other.key,
             one.name + " == " + other.name,
             "(" + startOf(one) + " == " + startOf(other) + ")");
}

LaunchChoices::Candidates LaunchChoices::candidatesFor(const Object &pointer) {
  const FrontendOptions &options = context.options;
  auto bound = options.namedBindings.find(pointer.name);
  bool isBound = bound != options.namedBindings.end();

  Candidates found;
  std::string value = "(void *)" + pointer.host->value(pointer.type);
  std::string number = formatv("({0} == 0 ? 0 : ", value);
  for (const FunctionDecl *function :
       options.program->functionsUsedAsValues()) {
    if (!isSameType(function->getType(), elementOf(pointer.type)) ||
        !isNameable(function) || !options.program->fileOf(function).getsEdits ||
        (isBound && !isNamed(function, bound->second)))
      continue;
    // Each file offers it, since each compile under the plugin may choose.
    std::string address = files.addressOf(function);
    if (llvm::any_of(found.functions, [&](const FunctionDecl *other) {
          return isSameFunction(function, other);
        }))
      continue;
    found.functions.push_back(function);
    number +=
        formatv("{0} == {1} ? {2} : ", value, address, found.functions.size());
  }
  number += "-1)";

  std::string unknown = "the function that '" + pointer.name +
                        "' points at is not known when translating";
  if (isBound && found.functions.size() != 1)
    context.refuse("'" + pointer.name + "' is bound to '" + bound->second +
                       "', but the program takes the address of " +
                       (found.functions.empty() ? "no" : "more than one") +
                       " such function",
                   "bind it to the function that it holds, and translate the "
                   "file that sets it too");
  if (found.functions.empty())
    context.refuse(unknown, "call it by its name, or pass it as a template "
                            "argument; or translate the file that sets it "
                            "too, with --bind-at-launch");
  if (!isBound && !options.bindAtLaunch)
    context.refuse(unknown,
                   formatv("pass --bind-at-launch, or --bind '{0}={1}'; it may "
                           "be one of: {2}",
                           pointer.name, found.functions[0]->getName(),
                           namesOf(found.functions)));

  if (isBound) {
    host.addCheck(pointer.name, pointer.ifReachable(number, "1"), 1,
                  formatv("'{0}' does not point at '{1}', for which the kernel "
                          "was translated; bind the function that it holds, or "
                          "use --bind-at-launch",
                          pointer.name, bound->second));
    host.inPrologue([&] { found.number = ir.integer(1, ir.getI32Type()); });
  } else {
    found.number = candidates.lookup(&pointer).number;
    if (!isAnswerTo(found.number, pointer.ifReachable(number), host))
      found.number = ask(ast.IntTy, pointer.key + "/function", pointer.name,
                         pointer.ifReachable(number));
  }
  return candidates[&pointer] = found;
}

Value LaunchChoices::numberOf(const Address &target) {
  return pointers
      .choose(target,
              [&](Object &function) -> Operand {
                return candidatesFor(pointerTo(function)).number;
              })
      .scalar;
}

Value LaunchChoices::isNonNull(const Address &target) {
  return ir.compare(BO_NE, numberOf(target), ir.integer(0, ir.getI32Type()),
                    true);
}

Operand
LaunchChoices::call(const Address &target, QualType result,
                    function_ref<Operand(const FunctionDecl *)> callOne) {
  const Object &pointer = pointerTo(*target.objects[0]);
  SmallVector<const FunctionDecl *> functions =
      candidatesFor(pointer).functions;
  for (const Object *other : target.objects)
    if (candidatesFor(pointerTo(*other)).functions != functions)
      context.refuse("this calls '" + pointer.name + "' or '" +
                         pointerTo(*other).name + "', which are bound apart",
                     "use --bind-at-launch for both");
  Value number = numberOf(target);
  if (constantOf(number))
    return callOne(functions.front());
  if (!result->isVoidType() && shapeOf(result) != Shape::Scalar)
    context.refuse("a function that is chosen at the launch cannot return a " +
                       context.quote(result),
                   "pass --bind '" + pointer.name + "=" +
                       functions.front()->getName() + "'");

  auto slot = [&] {
    return ir.allocate(mlir::MemRefType::get({}, ir.convertType(result)),
                       ir.getBlock(), "result");
  };
  Value returned = result->isVoidType() ? Value() : slot();
  if (returned)
    ir.storeSlot(ir.zeroOf(result), returned);
  Value isKnown = ir.boolean(false);
  std::string problem = formatv("'{0}' must point at one of: {1}", pointer.name,
                                namesOf(functions));
  for (auto [position, function] : llvm::enumerate(functions)) {
    Value isThis = ir.compare(BO_EQ, number,
                              ir.integer(position + 1, ir.getI32Type()), true);
    // One that is refused matters only if the program chooses it.
    if (auto refused = facts.uncallable.find(function);
        refused != facts.uncallable.end()) {
      RequireOp::create(ir, ir.negate(isThis), refused->second);
    } else {
      try {
        ir.emitIf(isThis, [&] {
          Operand value = callOne(function);
          if (returned)
            ir.storeSlot(value.scalar, returned);
        });
      } catch (const Refusal &refusal) {
        if (llvm::all_of(functions, [&](const FunctionDecl *other) {
              return other == function || facts.uncallable.contains(other);
            }))
          throw;
        facts.uncallable[function] = formatv(
            "'{0}' points at '{1}', which cannot be translated: {2}: {3}",
            pointer.name, function->getName(),
            refusal.location.printToString(ast.getSourceManager()),
            refusal.message);
        context.retry();
      }
    }
    isKnown = ir.createOrFold<arith::OrIOp>(isThis, isKnown);
  }
  RequireOp::create(ir, isKnown, problem);
  return returned ? ir.loadSlot(returned) : Operand();
}

std::pair<const Object *, int64_t> LaunchChoices::lengthIn(Value end) const {
  auto [base, added] = splitOffset(end);
  auto argument = dyn_cast<mlir::BlockArgument>(base);
  if (!argument || argument.getOwner()->getParentOp() != ir.getKernel() ||
      !argument.getType().isInteger())
    return {};
  return {&host.objectOf(argument), added};
}

void LaunchChoices::needList(const Stmt *loop, Value end, const Object &array) {
  const Object *length = lengthIn(end).first;
  if (!length || !array.host || tableShapeOf(array.element) ||
      facts.lists.contains(loop))
    return;
  if (context.options.bindAtLaunch) {
    facts.lists[loop] = array.extent.value_or(INT64_MAX);
    context.retry();
  }
  if (!array.extent)
    context.refuse("the length of the list '" + array.name + "' depends on '" +
                       length->name + "', which is not known when translating",
                   "pass --bind '" + length->name + "=N', or --bind-at-launch");
}

bool LaunchChoices::unrollList(const Stmt *loop, Value first, Value end,
                               function_ref<void(Value)> body) {
  auto extent = facts.lists.find(loop);
  auto [length, added] = lengthIn(end);
  if (extent == facts.lists.end() || !length || !constantOf(first))
    return false;
  int64_t start = *constantOf(first);
  int64_t limit =
      extent->second <= kLongestDeclaredList
          ? extent->second
          : start + (guards.empty() ? kLongestList : kLongestInnerList);
  RequireOp::create(
      ir, ir.compare(BO_LE, end, ir.index(limit), true),
      formatv("--bind-at-launch takes a list of up to {0} elements here; for "
              "this one, translate with --bind '{1}=N'",
              limit - start, length->name)
          .str());
  for (int64_t position = start; position < limit; ++position) {
    llvm::SaveAndRestore outer(guards);
    guards.push_back(
        formatv("(long long)({0}) > {1}",
                length->ifReachable(length->host->value(length->type)),
                position - added));
    ir.emitIf(ir.compare(BO_GT, end, ir.index(position), true),
              [&] { body(ir.index(position)); });
  }
  return true;
}

bool LaunchChoices::mayTakeEntries(const Stmt *loop, Value end,
                                   const Object &first) const {
  return context.options.bindAtLaunch && lengthIn(end).first &&
         !facts.lists.contains(loop) && entries.canBeEntry(first);
}

void LaunchChoices::importListLoop(const Stmt *loop, const Object *counter,
                                   Value position, Value first, Value end,
                                   function_ref<void()> body) {
  auto [length, added] = lengthIn(end);
  if (!context.options.bindAtLaunch || (!length && !constantOf(end)))
    return body();
  std::string text =
      length ? formatv("((long long)({0}) + {1})",
                       length->ifReachable(length->host->value(length->type)),
                       added)
             : std::to_string(*constantOf(end));
  entries.importLoop({loop, counter, position, *constantOf(first), text}, body);
}

/// Whether the code in `block` runs just if `index` is not negative.
static bool isUnderSignTest(mlir::Block *block, Value index) {
  using enum arith::CmpIPredicate;
  auto branch = cast<scf::IfOp>(block->getParentOp());
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || splitOffset(test.getLhs()) != std::pair(index, int64_t(0)))
    return false;
  arith::CmpIPredicate predicate =
      block == branch.thenBlock() ? test.getPredicate()
                                  : arith::invertPredicate(test.getPredicate());
  return predicate == sge ? constantOf(test.getRhs()) == 0
                          : (predicate == sgt || predicate == ne) &&
                                constantOf(test.getRhs()) == -1;
}

/// Under any other test than of its sign, an index need not be that of an
/// element. This counts those between `block` and where the index is made.
static size_t testsAround(mlir::Block *block, Value index) {
  size_t tests = 0;
  for (; block != index.getParentBlock();
       block = block->getParentOp()->getBlock())
    tests +=
        isa<scf::IfOp>(block->getParentOp()) && !isUnderSignTest(block, index);
  return tests;
}

Address LaunchChoices::chooseElement(const Object &first, Value position) {
  Object &array = *first.parent;
  auto [index, added] = splitOffset(position);
  Value whole = ir.add(position, ir.index(first.link));
  RequireOp::create(
      ir, ir.compare(BO_LT, whole, ir.index(kLongestList), false),
      formatv("--bind-at-launch lets a list choose among the first {0} "
              "elements of '{1}'; use fewer, and larger ones",
              kLongestList, array.name)
          .str());
  Address chosen;
  for (int64_t element : llvm::seq(kLongestList)) {
    llvm::SaveAndRestore outer(guards);
    guards.push_back(entries.holdsText(index, element - first.link - added));
    Object &own = tree.elementObject(array, element);
    Value id = ir.integer(own.id, ir.getI32Type());
    chosen.objects.push_back(&own);
    chosen.selector =
        element == 0
            ? id
            : ir.select(ir.compare(BO_EQ, whole, ir.index(element), true), id,
                        chosen.selector);
  }
  return chosen;
}

std::optional<Address> LaunchChoices::elementAt(const Object &first,
                                                Value position) {
  const Object &array = *first.parent;
  auto [index, added] = lengthIn(position);
  Value base = splitOffset(position).first;
  if (!array.host || context.isModelling)
    return std::nullopt;
  // What has been followed under no test may be followed under any.
  auto isSafe = [&](size_t allowedTests) {
    std::tuple choice(&first, base, splitOffset(position).second);
    if (testsAround(ir.getBlock(), base) == allowedTests)
      followed.insert(choice);
    return followed.contains(choice);
  };
  if (first.shape == Shape::Record && !entries.holdsText(base, 0).empty() &&
      isSafe(0))
    return chooseElement(first, position);
  if (!index || !array.host->isNamed() || !isSafe(guards.size()))
    return std::nullopt;

  // The launch follows no negative index, which mostly means "none".
  if (array.type.isNull() && !array.parent->isInContainer() &&
      isSigned(index->type))
    RequireOp::create(
        ir, ir.compare(BO_GE, position, ir.index(-first.link), true),
        formatv("'{0}' chooses an element before the start of '{1}'; take a "
                "pointer to that element before the region",
                index->name, array.name)
            .str());

  std::string offset =
      formatv("((long long)({0}) + {1})", index->host->value(index->type),
              added + first.link);
  std::string key = array.key + "/" + offset;
  std::string address = index->ifReachable(first.ifReachable(
      formatv("({1} >= 0 ? {0} + {1} : 0)", array.host->getText(), offset)
          .str()));
  Object *&pointer = chosenElements[key];
  if (!pointer) {
    pointer = &tree.makeObject(ast.getPointerType(array.element), key,
                               "(" + array.name + " + " + index->name + ")");
    pointer->host = HostPlace::named(address, ast);
  } else if (pointer->host->getText() != address) {
    // The launch looks it up only if it reaches the first use.
    host.addCheck(pointer->name,
                  "(" + pointer->host->getText() + " == " + address + ")", 1,
                  "'" + pointer->name +
                      "' is first used in a loop over a list that is empty; "
                      "take a pointer to that element before the region");
  }
  // At every use, since this one may lie outside the lists around the first.
  host.open(*pointer);
  return pointer->fixed->address;
}

/// Whether `term` is one of the operands of the outermost `||` in `test`.
static bool hasAlternative(StringRef test, StringRef term) {
  std::string all = (" || " + test + " || ").str(),
              wanted = (" || " + term + " || ").str();
  for (size_t at = all.find(wanted); at != all.npos;
       at = all.find(wanted, at + 1))
    if (StringRef before(all.data(), at);
        before.count('(') == before.count(')'))
      return true;
  return false;
}

void LaunchChoices::noteElement(Object &element, bool isNew) const {
  std::string guard = llvm::join(guards, " && ");
  auto isCoveredAt = [&](size_t depth) {
    return hasAlternative(
        element.guard,
        llvm::join(ArrayRef(guards).take_front(depth + 1), " && "));
  };
  if (isNew || guard.empty())
    element.guard = guard;
  else if (!element.guard.empty() &&
           llvm::none_of(llvm::seq(guards.size()), isCoveredAt))
    element.guard += " || " + guard;
}

} // namespace stencil::frontend

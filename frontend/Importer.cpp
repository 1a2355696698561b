#include "frontend/Importer.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/Language.h"
#include "frontend/Signature.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Verifier.h"

using namespace clang;

namespace stencil::frontend {

std::optional<int64_t> constantOf(Value value) {
  return value ? mlir::getConstantIntValue(value) : std::nullopt;
}

Importer::Importer(ASTContext &ast, const SourceRegion &region,
                   const Instance &instance, const FrontendOptions &options,
                   const Uses &uses, Facts &facts, mlir::MLIRContext &context)
    : ast(ast), region(region), instance(instance), options(options),
      uses(uses), facts(facts), b(mlir::UnknownLoc::get(&context), &context),
      point(region.location), regionFrame{instance.function} {
  b.setLoc(convertLocation(region.location));
  module = mlir::ModuleOp::create(b.getLoc());
  b.setInsertionPointToEnd(module->getBody());
  kernel =
      mlir::func::FuncOp::create(b, instance.name, b.getFunctionType({}, {}));
  b.setInsertionPointToEnd(kernel.addEntryBlock());
  models = scf::ExecuteRegionOp::create(b, mlir::TypeRange());
  models.getRegion().emplaceBlock();
}

ImportedKernel Importer::run() {
  importBody(instance.statements);
  if (isStale)
    retry();
  checkMovesInLoops();
  Signature(*this).complete();
  for (auto [message, location] : omissions)
    warn(ast.getDiagnostics(), location, message);
  return {std::move(module), std::move(captures)};
}

Importer::At::At(Importer &importer, SourceLocation point, SourceRange range)
    : importer(importer), location(importer.b.getLoc()), point(importer.point),
      range(importer.range) {
  // The user cannot act on a place in the library, so its caller stands for it.
  const SourceManager &sources = importer.ast.getSourceManager();
  if (point.isInvalid() ||
      sources.isInSystemHeader(sources.getExpansionLoc(point)))
    return;
  importer.point = point;
  importer.range = range;
  importer.b.setLoc(importer.convertLocation(point));
}

static SourceLocation pointOf(const Stmt *statement) {
  const auto *expression = dyn_cast<Expr>(statement);
  return expression ? expression->getExprLoc() : statement->getBeginLoc();
}

Importer::At::At(Importer &importer, const Stmt *statement)
    : At(importer, pointOf(statement),
         isa<Expr>(statement) ? statement->getSourceRange() : SourceRange()) {}

Importer::At::~At() {
  importer.b.setLoc(location);
  importer.point = point;
  importer.range = range;
}

mlir::Location Importer::convertLocation(SourceLocation location) {
  const SourceManager &sources = ast.getSourceManager();
  PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(location));
  mlir::Location own = mlir::OpaqueLoc::get(
      location.getRawEncoding(), mlir::TypeID::get<SourceLocation>(),
      mlir::FileLineColLoc::get(b.getContext(), presumed.getFilename(),
                                presumed.getLine(), presumed.getColumn()));
  return frame->caller ? mlir::CallSiteLoc::get(own, frame->callLocation) : own;
}

void Importer::refuse(const Twine &message, const Twine &remedy) {
  if (isStale)
    retry();
  constexpr size_t kMaxNotes = 10;
  Refusal refusal{point, message.str(), remedy.str(), range};
  for (const Frame *call = frame; call->caller; call = call->caller)
    if (refusal.notes.size() < kMaxNotes &&
        !ast.getSourceManager().isInSystemHeader(call->function->getLocation()))
      refusal.notes.push_back(
          {call->callSite, "inlined from this call to '" +
                               call->function->getNameAsString() + "'"});
  throw refusal;
}

void Importer::refuseType(QualType type) {
  if (const auto *record = type->getAsCXXRecordDecl();
      record && record->isInStdNamespace() && record->getName() == "vector")
    refuse("std::vector<bool> packs its bits, so it cannot be used in a region",
           "use std::vector<unsigned char>");
  refuse("the type " + quote(type) + " is not supported in a region",
         "use numbers, pointers, arrays, plain classes, or std::vector, array, "
         "span or unique_ptr");
}

void Importer::refuseIf(const std::optional<Refusal> &found) {
  if (!found)
    return;
  At at(*this, found->location, found->range);
  refuse(found->message, found->remedy);
}

void Importer::refuseIf(const Attr *unmodelled) {
  if (!unmodelled)
    return;
  At at(*this, unmodelled->getLocation(), SourceRange());
  refuse("the attribute '" + StringRef(unmodelled->getSpelling()) +
             "' is not supported in a region",
         "remove it, or give the region a copy that does not have it");
}

void Importer::noteOmission(StringRef message) {
  if (!isModelling)
    omissions.try_emplace(message, ast.getSourceManager().getFileLoc(point));
}

void Importer::retry() { throw Retry(); }

std::string Importer::quote(QualType type) const {
  return "'" + type.getUnqualifiedType().getAsString(ast.getPrintingPolicy()) +
         "'";
}

mlir::Type Importer::convertType(QualType scalar) {
  if (shapeOf(scalar) != Shape::Scalar)
    refuseType(scalar);
  return convertScalar(scalar, ast, b.getContext());
}

Value Importer::index(int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

Value Importer::integer(int64_t value, mlir::Type type) {
  if (type.isIndex())
    return index(value);
  llvm::APInt bits(type.getIntOrFloatBitWidth(), value, /*isSigned=*/true,
                   /*implicitTrunc=*/true);
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, bits));
}

constexpr auto kNoSignedWrap = arith::IntegerOverflowFlags::nsw;

Value Importer::add(Value left, Value right) {
  if (constantOf(left) == 0)
    return right;
  return b.createOrFold<arith::AddIOp>(left, right, kNoSignedWrap);
}

Value Importer::subtract(Value left, Value right) {
  return b.createOrFold<arith::SubIOp>(left, right, kNoSignedWrap);
}

Value Importer::multiply(Value left, Value right) {
  if (constantOf(left) == 1)
    return right;
  return b.createOrFold<arith::MulIOp>(left, right, kNoSignedWrap);
}

Value Importer::negate(Value condition) {
  return b.createOrFold<arith::XOrIOp>(condition, boolean(true));
}

Value Importer::allocate(mlir::MemRefType type, mlir::Block *home,
                         StringRef name) {
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(home);
  auto allocation = memref::AllocaOp::create(b, type);
  allocation->setAttr(attr::kName,
                      b.getStringAttr(name.empty() ? "temporary" : name));
  return allocation;
}

Value Importer::loadSlot(Value slot) {
  return memref::LoadOp::create(b, slot, mlir::ValueRange());
}

void Importer::storeSlot(Value value, Value slot) {
  memref::StoreOp::create(b, value, slot, mlir::ValueRange());
}

void Importer::emitIf(Value condition, function_ref<void()> then,
                      function_ref<void()> otherwise) {
  if (std::optional<int64_t> known = constantOf(condition)) {
    if (function_ref<void()> taken = *known ? then : otherwise)
      taken();
    return;
  }
  llvm::SaveAndRestore deeper(branchDepth, branchDepth + 1);
  if (branchDepth > kMaxBranchDepth)
    refuse("branches nest more than " + Twine(kMaxBranchDepth) +
               " deep here, which is the limit",
           "look the values up in an array");
  auto branch = scf::IfOp::create(b, condition, static_cast<bool>(otherwise));
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(branch.thenYield());
  then();
  if (otherwise) {
    b.setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

Value Importer::emitChoice(Value condition, mlir::Type type,
                           function_ref<Value()> then,
                           function_ref<Value()> otherwise) {
  if (std::optional<int64_t> known = constantOf(condition))
    return *known ? then() : otherwise();
  auto branch = scf::IfOp::create(b, type, condition, /*withElseRegion=*/true);
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, then());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, otherwise());
  return branch.getResult(0);
}

void Importer::emitFor(Value lower, Value upper, Value step,
                       function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(b, lower, upper, step);
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(loop.getBody()->getTerminator());
  body(loop.getInductionVar());
}

void Importer::require(Value condition, StringRef message) {
  std::optional<int64_t> known = constantOf(condition);
  if (known == 0)
    refuse("this is supported only if " + message,
           "write it as a loop over the elements");
  if (!known)
    RequireOp::create(b, condition,
                      ("the kernel expects that " + message).str());
}

void Importer::inPrologue(function_ref<void()> body) {
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(models);
  Frame outside{instance.function};
  llvm::SaveAndRestore inFrame(frame, &outside);
  llvm::SaveAndRestore ownReads(reads, {});
  llvm::SaveAndRestore prologue(isInPrologue, true);
  body();
}

void Importer::addCheck(std::string name, std::string expression,
                        int64_t expected, std::string failure) {
  if (!isModelling &&
      llvm::none_of(captures.checks, [&](const Captures::Check &check) {
        return check.expression == expression;
      }))
    captures.checks.push_back(
        {std::move(name), std::move(expression), expected, std::move(failure)});
}

} // namespace stencil::frontend

std::optional<stencil::ImportedKernel>
stencil::importKernel(ASTContext &ast, const SourceRegion &region,
                      const Instance &instance, const FrontendOptions &options,
                      mlir::MLIRContext &context) {
  using namespace frontend;
  context.loadDialect<StencilDialect, arith::ArithDialect,
                      mlir::func::FuncDialect, mlir::math::MathDialect,
                      memref::MemRefDialect, scf::SCFDialect>();
  if (!isPlainLanguage(ast.getLangOpts())) {
    report(ast.getDiagnostics(),
           {region.location,
            "a region must be C or C++ that is compiled for the host",
            "remove the flag that selects another language or a device"});
    return std::nullopt;
  }
  Uses uses(ast, region, instance);
  Facts facts;
  for (;;) {
    try {
      Importer(ast, region, instance, options, uses, facts, context)
          .resolveBindings();
      ImportedKernel kernel =
          Importer(ast, region, instance, options, uses, facts, context).run();
      if (failed(mlir::verify(*kernel.module)))
        return std::nullopt;
      return kernel;
    } catch (const Retry &) {
      continue;
    } catch (Refusal &refusal) {
      if (instance.function->isTemplateInstantiation()) {
        std::string text = "in the instantiation of '";
        llvm::raw_string_ostream stream(text);
        instance.function->getNameForDiagnostic(stream, ast.getPrintingPolicy(),
                                                /*Qualified=*/true);
        refusal.notes.push_back({instance.function->getPointOfInstantiation(),
                                 text + "' requested here"});
      }
      report(ast.getDiagnostics(), refusal);
      return std::nullopt;
    }
  }
}

SourceLocation stencil::sourceLocationOf(mlir::Location location) {
  auto opaque = location->findInstanceOf<mlir::OpaqueLoc>();
  if (!opaque ||
      opaque.getUnderlyingTypeID() != mlir::TypeID::get<SourceLocation>())
    return {};
  return SourceLocation::getFromRawEncoding(opaque.getUnderlyingLocation());
}

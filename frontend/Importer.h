// The state and the parts of the importer; private to the front end.
//
// An attempt is optimistic: it takes each variable to be constant, each small
// array to be a set of variables and each loop to be counted. Where that proves
// wrong it notes a fact, and the import starts again. Facts only accumulate, so
// this ends.
//
// A Refusal or a Retry is thrown, and caught in importKernel. None is ever
// thrown through a frame of Clang or MLIR, which are built without exceptions.
#ifndef STENCIL_FRONTEND_IMPORTER_H
#define STENCIL_FRONTEND_IMPORTER_H

#include "frontend/Diagnostics.h"
#include "frontend/Frontend.h"
#include "frontend/Objects.h"
#include "frontend/StandardCode.h"
#include "frontend/Syntax.h"
#include "frontend/Uses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace stencil::frontend {

namespace arith = mlir::arith;
namespace memref = mlir::memref;
namespace scf = mlir::scf;
using clang::Expr;
using clang::QualType;
using clang::Stmt;
using llvm::ArrayRef;
using llvm::function_ref;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using mlir::Value;

constexpr unsigned kMaxInlineDepth = 64;
constexpr unsigned kMaxExpressionDepth = 1000;
constexpr unsigned kMaxBranchDepth = 2000;
/// Counted after inlining.
constexpr unsigned kMaxExpressions = 300'000;
/// The longest array of numbers whose elements may be separate variables.
constexpr int64_t kMaxSeparateScalars = 16;
/// The longest array of anything that cannot lie in a buffer.
constexpr int64_t kMaxSeparateObjects = 64;

/// What earlier attempts learnt. Objects are named by their keys.
struct Facts {
  llvm::StringMap<int64_t> bound;
  llvm::StringSet<> assigned;
  /// Arrays that need a buffer, with their elements' type.
  llvm::StringMap<QualType> buffered;
  /// Pointers that are other names for what the region also reaches.
  llvm::DenseSet<const clang::VarDecl *> aliases;
  /// Tables that seemed constant, until the region wrote to them.
  llvm::DenseSet<const clang::VarDecl *> changedTables;
  /// The element of a host's array that its argument points at, if not 0.
  llvm::StringMap<int64_t> origins;
  /// Containers that need a flag to say whether a move has emptied them.
  llvm::StringSet<> emptied;
  /// References for which a snapshot of the value will not do.
  llvm::StringSet<> identified;
  llvm::DenseSet<const Stmt *> uncounted, unrolled;
};

struct Retry {};

/// The body of a loop, a switch or a function, which a jump may cut short.
struct JumpScope {
  enum class Kind { Loop, Switch, Function };
  Kind kind;
  mlir::Block *home;
  /// For a loop that can be left, the flag that says that it has been.
  Value leftFlag;
  /// The flag that skips the rest of the body.
  Value skipFlag;
  unsigned jumps = 0;
};

/// The region's function, or one inlined call.
struct Frame {
  const clang::FunctionDecl *function;
  Frame *caller = nullptr;
  clang::SourceLocation callSite;
  /// The call site, with those of its callers.
  mlir::LocationAttr callLocation;
  std::optional<Address> self;
  /// The aggregate whose default member initialiser is being imported.
  std::optional<Address> initialising;
  llvm::DenseMap<const clang::Decl *, Address> variables{};
  llvm::SmallVector<JumpScope *> scopes;
  /// What a return that ends the function's own block gave.
  std::optional<Operand> returned;
  /// Where any other return leaves its value.
  Object *result = nullptr;
  /// How many reads had been imported before the call.
  size_t firstRead = 0;
};

/// A `for`, `while` or `do` loop, after its initialiser.
struct Loop {
  const Stmt *statement;
  const Expr *condition;
  const Expr *increment;
  const Stmt *body;
  bool testsFirst = true;
  /// Declared at the top of the body, as in a range loop.
  const clang::VarDecl *variable = nullptr;
};

/// How an aggregate gets the value of another.
enum class Transfer { CopyInit, CopyAssign, MoveInit, MoveAssign };

std::optional<int64_t> constantOf(Value value);

/// The OpenMP team that runs some code: whichever launches the kernel, or one
/// that the region starts.
enum class Team { Outside, One, Many };

class Importer {
public:
  Importer(clang::ASTContext &ast, const SourceRegion &region,
           const Instance &instance, const FrontendOptions &options,
           const Uses &uses, Facts &facts, mlir::MLIRContext &context);

  /// Notes in the facts which of the host's scalars the pragma binds.
  void resolveBindings();
  ImportedKernel run();

private:
  friend class ComplexMath;
  friend class CountedLoop;
  friend class DataSharing;
  friend class Signature;

  //===--- Importer.cpp: locations, refusals and small pieces of IR ---===//

  /// Attributes ops and refusals to a piece of source while it lives.
  class At {
  public:
    At(Importer &importer, clang::SourceLocation point,
       clang::SourceRange range);
    At(Importer &importer, const Stmt *statement);
    ~At();

  private:
    Importer &importer;
    mlir::Location location;
    clang::SourceLocation point;
    clang::SourceRange range;
  };

  mlir::Location convertLocation(clang::SourceLocation location);
  [[noreturn]] void refuse(const Twine &message, const Twine &remedy);
  [[noreturn]] void refuseType(QualType type);
  void refuseIf(const std::optional<Refusal> &found);
  void refuseIf(const clang::Attr *unmodelled);
  /// Warns, once, that the kernel leaves out something other than a value.
  void noteOmission(StringRef message);
  [[noreturn]] void retry();
  std::string quote(QualType type) const;
  mlir::Type convertType(QualType scalar);
  Value index(int64_t value);
  Value integer(int64_t value, mlir::Type type);
  Value boolean(bool value) { return integer(value, b.getI1Type()); }
  Value add(Value left, Value right);
  Value subtract(Value left, Value right);
  Value multiply(Value left, Value right);
  Value negate(Value condition);
  Value allocate(mlir::MemRefType type, mlir::Block *home, StringRef name);
  Value loadSlot(Value slot);
  void storeSlot(Value value, Value slot);
  void emitIf(Value condition, function_ref<void()> then,
              function_ref<void()> otherwise = nullptr);
  Value emitChoice(Value condition, mlir::Type type, function_ref<Value()> then,
                   function_ref<Value()> otherwise);
  void emitFor(Value lower, Value upper, Value step,
               function_ref<void(Value)> body);
  void require(Value condition, StringRef message);
  /// Runs `body` at the start of the kernel, as the region's own code.
  void inPrologue(function_ref<void()> body);
  void addCheck(std::string name, std::string expression, int64_t expected,
                std::string failure = "");

  //===--- Objects.cpp: the tree of objects, loads and stores ---===//

  Object &makeObject(QualType type, std::string key, std::string name);
  Object &makeLocal(QualType type, const void *origin, StringRef name = "");
  Object &makeChild(Object &parent, intptr_t link, QualType type,
                    const Twine &suffix);
  Object &memberObject(Object &record, const Member &member);
  Object &elementObject(Object &array, int64_t position);
  Object &containerPart(Object &container, intptr_t part);
  Object &pointeeOf(Object &pointer);
  Address addressOf(Object &object);
  void openArray(Object &array);
  void allocateBuffers(Object &array, Value count);
  Address member(const Address &record, QualType type,
                 const clang::Decl *declaration);
  Address derived(const Address &base, QualType baseType, QualType type);
  /// What a reference member refers to.
  Address referent(const Address &reference, QualType type);
  Operand load(const Address &place, QualType type);
  void store(const Address &place, QualType type, const Operand &value);
  /// A store that begins the object's life.
  void initialise(const Address &place, QualType type, const Operand &value);
  Operand loadObject(Object &object);
  void storeObject(Object &object, const Operand &value);
  void checkWritable(const Object &object);

  //===--- Pointers.cpp ---===//

  /// The offset from one element of this type to the next.
  Value strideOf(QualType type);
  Value lengthOf(QualType array);
  Address decay(const Address &array);
  Address advance(const Address &pointer, QualType pointee, Value count);
  Address advanceByVariable(const Address &pointer, Value count);
  Address subscript(const Address &array, QualType type, Value position);
  Address castPointer(const Address &pointer, QualType from, QualType to);
  /// The result of `each` for whichever object the address means.
  Operand choose(const Address &address, function_ref<Operand(Object &)> each);
  Operand select(Value condition, const Operand &ifTrue,
                 const Operand &ifFalse);
  Value selectorOf(const Address &address);
  /// Adds to `targets` what `value` may point at; true if that is more.
  bool widen(Address &targets, const Address &value);
  SmallVector<Value> pack(const Address &address);
  Address unpack(const Address &targets, ArrayRef<Value> values);
  /// Starts again with buffers for the arrays that `pointer` points into.
  [[noreturn]] void needBuffer(const Address &pointer, QualType element = {});
  Address inBuffer(const Address &pointer);
  Value isNonNull(const Address &pointer);
  Value comparePointers(clang::BinaryOperatorKind kind, const Address &left,
                        const Address &right);
  /// The distance in offsets between two pointers into one array.
  Value distance(const Address &from, const Address &to);

  //===--- Variables.cpp: declarations, and what the host holds ---===//

  Address variable(const clang::ValueDecl *declaration);
  Address self();
  Address hostVariable(const clang::ValueDecl *declaration);
  std::optional<Address> constantVariable(const clang::VarDecl *variable);
  Address constantObject(const clang::ValueDecl *declaration,
                         const clang::APValue &value,
                         const clang::VarDecl *table = nullptr);
  /// A switch may skip the initialiser.
  void declare(const clang::VarDecl *variable, bool isSkipped = false);
  void checkTable(const clang::VarDecl *table, const clang::APValue &value);
  void bind(Frame &owner, const clang::VarDecl *variable, const Expr *init);
  void checkDestructor(QualType type);
  void evaluateExtents(QualType type);
  void checkExtents(const clang::VarDecl *variable);
  void open(Object &object);
  Value addArgument(Object &object, mlir::Type type, unsigned strand = 0);
  void emitConstantTable(Object &array);
  mlir::TypedAttr convertConstant(const clang::APValue &value, QualType type);

  //===--- Aliases.cpp: names that the code before the region set up ---===//

  bool isStablePlace(const Expr *place);
  bool isStableInteger(const Expr *value);
  std::optional<Address> followReference(const clang::VarDecl *reference);
  std::optional<Address> followBinding(const clang::BindingDecl *part);
  std::optional<Address> followCapture(Object &closure,
                                       const clang::FieldDecl *field);
  std::optional<Address> followPointer(Object &pointer);
  /// Retries if one of these arrays is another under a second name.
  void mergeAliases(ArrayRef<Object *> arrays, bool anyOffset);
  /// Retries if pointers that trade places start at different offsets.
  void alignSwappedArrays();

  //===--- Sizes.cpp: integers that are known before the region runs ---===//

  std::optional<int64_t> sizeOf(Object &scalar);
  /// The object as its initialiser would have left it.
  Object *modelOf(Object &object);
  Object *modelOfVariable(const clang::VarDecl *variable);
  /// Imports code that ran before the region, only to see what it computes.
  void buildModel(function_ref<void()> body);
  /// While modelling, skips what cannot be imported.
  void tolerate(function_ref<void()> body);

  //===--- Expressions.cpp ---===//

  Operand evaluate(const Expr *expression);
  Operand evaluateNode(const Expr *expression);
  /// The scalar or pointer that an expression of either category holds.
  Operand valueOf(const Expr *expression);
  Value scalar(const Expr *expression) { return valueOf(expression).scalar; }
  Address pointer(const Expr *expression) {
    return valueOf(expression).address;
  }
  Address place(const Expr *expression);
  Value condition(const Expr *expression);
  Value indexOf(const Expr *expression);
  void discard(const Expr *expression);
  std::optional<Operand> evaluateConstant(const Expr *expression);
  [[noreturn]] void refuseExpression(const Expr *expression);
  /// Whether this is an assert, of which the kernel keeps only the effects.
  bool dropAssertion(const Expr *test, const Stmt *onFailure);
  Operand evaluateCast(const clang::CastExpr *cast);
  Operand evaluateUnary(const clang::UnaryOperator *unary);
  Operand evaluateBinary(const Expr *expression, const BinaryForm &binary);
  Operand evaluateOnPointers(const Expr *expression, const BinaryForm &binary);
  Operand evaluateAssignment(const Expr *expression, const BinaryForm &binary);
  Operand evaluateIncrement(const Expr *expression, const IncrementForm &form);
  Operand evaluateConditional(const clang::ConditionalOperator *choice,
                              bool wantsValue);
  Address evaluateSubscript(const clang::ArraySubscriptExpr *access,
                            bool mayBeEnd);
  Address evaluateMember(const clang::MemberExpr *access);
  Value evaluateSize(QualType type);
  Address temporary(QualType type, const void *origin, const Operand &value);
  /// `value` was chosen from what has been read since `firstRead`.
  Address snapshot(QualType type, const void *origin, Value value,
                   size_t firstRead);
  void markAsSnapshot(Object &copy, size_t firstRead);
  void checkSnapshot(const Object &copy);
  /// Retries with a real reference in place of this object, if it is a
  /// snapshot.
  void identify(const Object &object);
  bool needsIdentity(const void *origin) const;
  void checkEscape(const Address &place, const Expr *value);

  //===--- Arithmetic.cpp, Math.cpp and Complex.cpp ---===//

  Value zeroOf(QualType type);
  Value convert(Value value, QualType from, QualType to);
  Value toIndex(Value value, QualType type);
  Value fromIndex(Value value, QualType type);
  Value arithmetic(clang::BinaryOperatorKind kind, Value left, Value right,
                   QualType type);
  Value compare(clang::BinaryOperatorKind kind, Value left, Value right,
                bool isSigned);
  /// Half-precision arithmetic as the host does it: in float, rounded once.
  Value evaluateInFloat(const Expr *expression);
  std::optional<Operand> callMath(const clang::CallExpr *call, StringRef name);
  Operand hypotenuse(ArrayRef<Value> sides, QualType type);
  Operand callMinMax(const clang::CallExpr *call, StringRef name);
  /// `*std::max_element(...)` as a reduction; null for any other expression.
  Value evaluateExtremeElement(const Expr *expression);
  /// Gives nothing for an expression that needs no complex arithmetic.
  std::optional<Operand> evaluateComplex(const Expr *expression);
  Operand evaluateComplexBinary(const clang::BinaryOperator *binary);
  std::optional<Operand> callComplex(const clang::CallExpr *call,
                                     StringRef name);
  Value isNonZeroComplex(const Expr *number);

  //===--- Calls.cpp, Initialisers.cpp and Copies.cpp ---===//

  Operand evaluateCall(const clang::CallExpr *call);
  [[noreturn]] void refuseCallOn(QualType type);
  Operand callMethod(const clang::CallExpr *call,
                     const clang::CXXMethodDecl *method);
  const clang::CXXMethodDecl *devirtualise(const clang::CXXMethodDecl *method,
                                           Address &object);
  Operand callFunction(const clang::CallExpr *call,
                       const clang::FunctionDecl *callee,
                       std::optional<Address> object,
                       ArrayRef<const Expr *> arguments);
  Operand inlineCall(const clang::FunctionDecl *callee,
                     std::optional<Address> object,
                     ArrayRef<const Expr *> arguments);
  void importBody(ArrayRef<const Stmt *> statements);
  Operand resultOf(Frame &callee);
  void importReturn(const Expr *value);
  Address construct(const Expr *expression);
  void initialiseFrom(const Address &place, QualType type, const Expr *init);
  void initialiseFromList(const Address &place, QualType type,
                          ArrayRef<const Expr *> inits, const Expr *filler);
  void callConstructor(const Address &place,
                       const clang::CXXConstructExpr *construction);
  void initialiseMembers(const clang::CXXConstructorDecl *constructor);
  /// Unlike `member`, this gives a reference itself.
  Address memberStorage(const Address &record, QualType type,
                        const Member &part);
  void zero(const Address &place, QualType type);
  /// Whether a copy or a move of this type runs none of the user's code.
  bool isMemberwise(QualType type);
  void transfer(const Address &to, const Address &from, QualType type,
                Transfer how);
  /// `byCopying` says that C++ would swap the two by copies, not by moves.
  void exchange(const Address &left, const Address &right, QualType type,
                bool byCopying = false);
  /// Calls `body` on each of `count` elements from each of the pointers.
  void forEachElement(ArrayRef<Address> pointers, QualType type, Value count,
                      function_ref<void(ArrayRef<Address>)> body);

  //===--- Containers.cpp: the library's classes ---===//

  /// The first element and the length of an array or a container.
  Address beginOf(const Address &range, QualType type);
  Value countOf(const Address &range, QualType type);
  /// The length of its buffer, even if a move has emptied it.
  Value capacityOf(const Address &range, QualType type);
  Address partOf(const Address &container, intptr_t part);
  Value rowLength(const Address &row);
  void setContainer(const Address &container, QualType type,
                    const Address &data, Value count);

  void constructContainer(const Address &place,
                          const clang::CXXConstructExpr *construction);
  void assignContainer(const clang::CXXMethodDecl *assignment,
                       const Address &to, const Address &from, QualType type);
  Address takeSubspan(const clang::CallExpr *call, StringRef name,
                      const Address &span, QualType type);
  Operand callContainer(const clang::CallExpr *call, StringRef name,
                        const Address &object, QualType type,
                        ArrayRef<const Expr *> arguments);

  //===--- Ownership.cpp ---===//
  // `library` is the function of the library that the importer stands in for.

  Value emptyFlagOf(Object &container);
  Value isEmptied(const Address &container);
  void requireElements(const Address &container);
  void markEmptied(Object &container, bool keepsBuffer);
  void markRefilled(Object &container);
  /// A vector is about to get `count` new elements in the buffer that it has.
  void prepareToOverwrite(const Address &vector, QualType type, Value count,
                          StringRef expectation);
  void checkMovesInLoops();
  void checkAllocator(const clang::FunctionDecl *library);
  bool movesByCopying(const Address &to, const Address &from, Transfer how);
  void copyVector(const Address &to, const Address &from, QualType type,
                  Transfer how, const clang::FunctionDecl *library);
  void transferContainer(const Address &to, const Address &from, QualType type,
                         Transfer how,
                         const clang::FunctionDecl *library = nullptr);
  void outdatePointersInto(const Address &left, const Address &right,
                           QualType type);
  void exchangeContainers(const Address &left, const Address &right,
                          QualType type, bool byCopying);

  //===--- Library.cpp, Algorithms.cpp and Bytes.cpp: its functions ---===//

  /// These give nothing for a call whose definition must be inlined.
  std::optional<Operand> callLibrary(const clang::CallExpr *call,
                                     const clang::FunctionDecl *callee,
                                     StringRef name);
  std::optional<Operand> callHint(const clang::CallExpr *call, StringRef name);
  std::optional<Operand> callUtility(const clang::CallExpr *call,
                                     const clang::FunctionDecl *callee,
                                     StringRef name);
  std::optional<Operand> callAlgorithm(const clang::CallExpr *call,
                                       const clang::FunctionDecl *callee,
                                       StringRef name);
  Address rotateObjects(const clang::FunctionDecl *library,
                        ArrayRef<const Expr *> arguments, QualType element);
  Value countBetween(const Address &first, const Address &last,
                     QualType element);
  /// Inlines a function on objects. The first is a method's `this`.
  void callOn(const clang::FunctionDecl *function, ArrayRef<Address> operands);
  /// Does to each of `count` elements what `library` does, with their own code.
  /// Its operands are one from each of the pointers, and then `value`.
  void applyToElements(const clang::FunctionDecl *library,
                       ElementOperation operation, ArrayRef<Address> pointers,
                       QualType element, Value count,
                       const Address *value = nullptr);
  void fill(const clang::FunctionDecl *library, ElementOperation operation,
            const Address &first, QualType element, Value count,
            const Expr *value);
  void fillWithZeros(const Address &first, QualType element, Value count);
  /// These run none of the elements' own code. A move's ranges may overlap.
  void copyElements(const Address &to, QualType toType, const Address &from,
                    QualType fromType, Value count);
  void moveElements(const Address &to, const Address &from, QualType type,
                    Value count);
  Operand callMemory(const clang::CallExpr *call, StringRef name);

  //===--- Heap.cpp ---===//

  Address allocateElements(QualType element, Value count, StringRef name);
  std::optional<Address> evaluateMalloc(const Expr *expression,
                                        QualType element);
  Address evaluateNew(const clang::CXXNewExpr *allocation);
  Address evaluateMakeUnique(const clang::CallExpr *call,
                             const clang::FunctionDecl *callee);
  void release(const Address &pointer);
  [[noreturn]] void refuseAllocation();

  //===--- Statements.cpp, Loops.cpp and CountedLoops.cpp ---===//

  const Stmt *passLabels(const Stmt *statement);
  void importDeclarations(const clang::DeclStmt *group);
  void cleanUp(const clang::VarDecl *variable);
  void importOpenMp(const clang::OMPExecutableDirective *directive);
  void checkOrphan(const clang::OMPExecutableDirective *directive);
  void checkThreadLocals(const clang::OMPExecutableDirective *directive,
                         size_t firstRead, size_t firstWrite);
  /// These tell whether the code always ends in a jump.
  bool importStatement(const Stmt *statement);
  bool importSequence(ArrayRef<const Stmt *> statements);
  bool importIf(const clang::IfStmt *branch, ArrayRef<const Stmt *> rest);
  void importSwitch(const clang::SwitchStmt *choice);
  void importInScope(JumpScope scope, function_ref<void()> body);
  void jump(const Stmt *statement);
  Value makeFlag(mlir::Block *home);
  void importLoop(const Stmt *statement);
  void importLoopOnce(const Stmt *statement);
  void importLoopBody(const Loop &loop, Value leftFlag);
  Value makeLeftFlag(const Stmt *body);
  void unlessLeft(Value leftFlag, function_ref<void()> body);
  void importWhile(const Loop &loop);
  void importRangeLoop(const clang::CXXForRangeStmt *loop);
  bool importCounted(const Loop &loop);
  bool importCountingIterator(const Loop &loop);
  [[noreturn]] void retryUncounted(const Loop &loop);
  /// Retries with a short loop unrolled, if `position` is its counter.
  void unrollLoopOf(Value position);

  struct ActiveLoop {
    const Stmt *statement;
    /// Set if the loop could be unrolled.
    Object *counter = nullptr;
  };

  clang::ASTContext &ast;
  const SourceRegion &region;
  const Instance &instance;
  const FrontendOptions &options;
  const Uses &uses;
  Facts &facts;

  mlir::ImplicitLocOpBuilder b;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp kernel;
  /// The prologue ends at this op, whose block holds the models.
  scf::ExecuteRegionOp models;
  Captures captures;
  /// The object and the strand of each argument.
  SmallVector<std::pair<Object *, unsigned>> arguments;

  clang::SourceLocation point;
  clang::SourceRange range;
  Frame regionFrame;
  Frame *frame = &regionFrame;
  SmallVector<ActiveLoop> loops;
  /// Whether a branch on an array's data encloses the code, inside a loop.
  bool underDataCondition = false;
  unsigned expressionCount = 0, expressionDepth = 0, branchDepth = 0;
  /// Whether this attempt has built on something that proved wrong.
  bool isStale = false;
  bool isResolvingBindings = false;
  bool isModelling = false;
  bool isInPrologue = false;
  llvm::MapVector<StringRef, clang::SourceLocation> omissions;
  Team team = Team::Outside;

  std::deque<Object> objects;
  llvm::DenseMap<const clang::Decl *, Address> hostVariables;
  llvm::DenseMap<const clang::VarDecl *, Object *> variableModels;
  llvm::DenseMap<const Expr *, Value> extents;
  llvm::DenseSet<const Expr *> checkedExtents;
  /// The objects and arrays that were read and written, in order.
  std::vector<Object *> reads, writes;
  /// The births of pointers that gained a target after they were read.
  std::vector<unsigned> widened;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_IMPORTER_H

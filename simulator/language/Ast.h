// The syntax tree of CSL. Types are expressions, and so are statements.
#ifndef STENCIL_SIMULATOR_LANGUAGE_AST_H
#define STENCIL_SIMULATOR_LANGUAGE_AST_H

#include "simulator/image/Diagnostics.h"

#include "llvm/ADT/SmallVector.h"

namespace cslsim {

struct Builtin;
struct Type;
struct Value;

/// How deep syntax and evaluation may nest.
constexpr unsigned nestingLimit = 1000;

/// Each comment lists the operands; those in brackets may be null.
enum class NodeKind : uint8_t {
  Integer,
  Float,
  String,
  Name,
  BuiltinCall,  // arguments...
  Call,         // callee, arguments...
  Index,        // base, indices...
  Member,       // base
  Dereference,  // pointer
  AddressOf,    // place
  Negate,       // value
  Not,          // value
  Complement,   // value
  Binary,       // left, right
  And,          // left, right
  Or,           // left, right
  Assign,       // place, value
  Update,       // place, value
  Literal,      // [type], Field...
  TensorAccess, // List of Name, List of extents, Index
  ArrayType,    // element, dimensions...
  PointerType,  // element
  FunctionType, // result, parameters...
  StructType,   // Field...
  EnumType,     // integer type, Field...
  Field,        // [value or type]
  List,         // items...
  If,           // condition, then, [else]
  Switch,       // input, Case...
  Case,         // body, values... (none for `else`)
  While,        // condition, [step], body
  For,          // sequence, Name, [Name], body
  Block,        // statements...
  Break,        // [value]
  Continue,     //
  Return,       // [value]
  Comptime,     // expression
  Variable,     // [type], [alignment], [initialiser]
  Function,     // result, body, List of the Names under `&`, Variable...
  Layout,       // Block
};

// clang-format off
enum class Operator : uint8_t {
  Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight,
  BitAnd, BitOr, BitXor, Equal, NotEqual, Less, LessEqual, Greater,
  GreaterEqual,
};
// clang-format on

struct Node {
  NodeKind kind;
  Operator op = Operator::Add;
  bool isConst : 1 = false, isParam : 1 = false, isComptime : 1 = false,
                 isTask : 1 = false, isInline : 1 = false, isMany : 1 = false,
                 isExport : 1 = false, isExtern : 1 = false,
                 isColor : 1 = false, hasLinkName : 1 = false;
  Location at;
  /// An identifier, a label or the bytes of a string. Equal names share their
  /// storage.
  StringRef name;
  /// The value of a number; a float as the bits of a double.
  uint64_t bits = 0;
  llvm::SmallVector<const Node *, 3> operands;

  // What the evaluator has learnt about this node, to make layouts of a
  // million PEs fast.
  mutable const Value *constant = nullptr;
  mutable const Type *lastType = nullptr;
  mutable const Builtin *builtin = nullptr;

  const Node &operator[](size_t index) const { return *operands[index]; }
  ArrayRef<const Node *> from(size_t index) const {
    return ArrayRef(operands).drop_front(index);
  }
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_AST_H

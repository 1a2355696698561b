#include "frontend/host/KnownCalls.h"

#include "frontend/Types.h"
#include "frontend/stdlib/StandardCode.h"

#include "llvm/Support/Path.h"

using namespace clang;

namespace stencil::frontend {

static bool isOneOf(StringRef name, std::initializer_list<StringRef> names) {
  return llvm::is_contained(names, name);
}

static std::string plainNameOf(const FunctionDecl *function) {
  std::string spelt = function->getNameAsString();
  StringRef name = spelt;
  name.consume_front("__builtin_");
  if (name.consume_back("_chk"))
    name = name.ltrim('_');
  return name.str();
}

/// Other libraries have system headers too, and may keep what they are given.
static bool isOfTheLanguage(const FunctionDecl *function) {
  const SourceManager &sources = function->getASTContext().getSourceManager();
  SourceLocation declared =
      sources.getExpansionLoc(function->getFirstDecl()->getLocation());
  StringRef path = sources.getFilename(declared);
  StringRef header = llvm::sys::path::stem(path);
  if (function->isReplaceableGlobalAllocationFunction() ||
      (!function->hasBody() && header == "omp") ||
      (sources.isInSystemHeader(declared) && header.ends_with("intrin")))
    return true;
  if (!isStandard(function))
    return false;
  return function->getBuiltinID() ||
         !function->getEnclosingNamespaceContext()->isTranslationUnit() ||
         isOneOf(llvm::sys::path::filename(llvm::sys::path::parent_path(path)),
                 {"bits", "sys"}) ||
         isOneOf(header,
                 {"assert", "ctype", "errno", "fcntl", "fenv", "inttypes",
                  "locale", "malloc", "math", "sched", "setjmp", "stdio",
                  "stdlib", "string", "strings", "time", "unistd", "wchar"});
}

static StringRef classOf(const FunctionDecl *function) {
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  return method && method->getParent()->getIdentifier()
             ? method->getParent()->getName()
             : "";
}

static bool prints(StringRef name) {
  return name.contains("printf") ||
         isOneOf(name, {"puts", "putchar", "putc", "fputs", "fputc", "fflush",
                        "print", "println", "operator<<"});
}

static bool isQuiet(const FunctionDecl *function, StringRef name) {
  StringRef owner = classOf(function);
  if (prints(name) ||
      isOneOf(name, {"endl", "flush", "setw", "setprecision", "setfill",
                     "to_string", "format", "c_str", "push_back",
                     "emplace_back", "strlen", "size", "count"}))
    return true;
  // These settings concern only later statements of the host's.
  if (isOneOf(name, {"omp_set_num_threads", "omp_set_dynamic", "omp_set_nested",
                     "omp_set_schedule", "omp_set_max_active_levels"}))
    return true;
  return isOneOf(owner, {"basic_string", "basic_string_view", "allocator",
                         "basic_ostringstream", "ios_base", "duration"}) &&
         name != "at";
}

CallKind kindOfCall(const FunctionDecl *callee) {
  std::string spelt = plainNameOf(callee);
  StringRef name = spelt;
  if (name.starts_with("MPI_") && callee->isExternC() && !callee->hasBody())
    return name == "MPI_Wtime"   ? CallKind::Clock
           : name == "MPI_Abort" ? CallKind::Aborts
                                 : CallKind::Message;
  if (!isOfTheLanguage(callee) ||
      isOneOf(classOf(callee), {"function", "move_only_function", "thread",
                                "jthread", "packaged_task"}) ||
      isOneOf(name, {"async", "qsort", "bsearch", "setvbuf", "setbuf"}))
    return CallKind::Unknown;
  if (isOneOf(name, {"fesetround", "fesetenv", "feupdateenv"}))
    return CallKind::SetsRounding;
  if (isOneOf(name,
              {"omp_get_thread_num", "omp_get_num_threads", "omp_in_parallel",
               "omp_get_level", "omp_get_team_size", "omp_get_active_level"}))
    return CallKind::AsksTeam;
  if (isOneOf(name, {"clock", "time", "times", "clock_gettime", "gettimeofday",
                     "timespec_get", "getrusage", "now", "omp_get_wtime",
                     "__rdtsc", "ia32_rdtsc", "readcyclecounter"}))
    return CallKind::Clock;
  if (name == "fork" || (callee->isNoReturn() && name != "exit"))
    return CallKind::Aborts;
  if (isQuiet(callee, name))
    return CallKind::Quiet;
  const auto *type = callee->getType()->getAs<FunctionProtoType>();
  bool mayThrow = !callee->isExternC() && type &&
                  callee->getASTContext().getLangOpts().CPlusPlus &&
                  (isUnresolvedExceptionSpec(type->getExceptionSpecType())
                       ? !isa<CXXDestructorDecl>(callee)
                       : !type->isNothrow());
  return name == "exit" || mayThrow ? CallKind::Leaves : CallKind::Plain;
}

SmallVector<SizedArgument, 2> sizedArgumentsOf(const FunctionDecl *callee) {
  std::string name = plainNameOf(callee);
  if (isOneOf(classOf(callee), {"basic_ostream", "basic_istream"}))
    return isOneOf(name, {"read", "write"})
               ? SmallVector<SizedArgument, 2>{{0, {1}}}
               : SmallVector<SizedArgument, 2>();
  if (!callee->isExternC())
    return {};
  if (isOneOf(name, {"fread", "fwrite"}))
    return {{0, {1, 2}}};
  if (isOneOf(name, {"read", "write", "pread", "pwrite"}))
    return {{1, {2}}};
  if (isOneOf(name, {"memcpy", "memmove", "memcmp"}))
    return {{0, {2}}, {1, {2}}};
  if (name == "memset")
    return {{0, {2}}};
  return {};
}

bool onlyReads(const FunctionDecl *callee, unsigned argument) {
  std::string name = plainNameOf(callee);
  if (prints(name))
    return argument >= callee->getNumParams();
  if (isOneOf(name, {"push_back", "emplace_back", "insert", "assign"}) ||
      (isa<CXXConstructorDecl>(callee) && classOf(callee) == "vector"))
    return true;
  if (name == "copy_n")
    return argument == 0;
  return argument < 2 &&
         isOneOf(name, {"copy", "copy_if", "accumulate", "reduce", "count",
                        "count_if", "all_of", "any_of", "none_of", "equal",
                        "inner_product"});
}

bool mayPointAtText(QualType type) {
  type = innermostOf(type);
  if (shapeOf(type) == Shape::Container)
    return mayPointAtText(elementOf(type));
  if (type->isPointerType() || type->isReferenceType())
    return type->getPointeeType()->isCharType();
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !record->getDefinition())
    return false;
  if (record->getASTContext().getSourceManager().isInSystemHeader(
          record->getLocation()))
    return record->getIdentifier() && record->getName() == "basic_string_view";
  return llvm::any_of(membersOf(type), [](const Member &member) {
    return mayPointAtText(member.type);
  });
}

bool mayHoldPointers(QualType type) {
  type = innermostOf(type);
  if (type->isPointerType() || type->isReferenceType()) {
    QualType pointee = type->getPointeeType();
    const TagDecl *tag = pointee->getAsTagDecl();
    if (tag && tag->getIdentifier() &&
        (tag->getName() == "_IO_FILE" ||
         (tag->isInStdNamespace() && tag->getName().contains("stream"))))
      return false;
    return !pointee->isFunctionType() &&
           !(pointee->isCharType() && pointee.isConstQualified());
  }
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !(record = record->getDefinition()))
    return false;
  if (record->getIdentifier() &&
      (record->getName() == "_IO_FILE" ||
       (record->isInStdNamespace() && (record->getName().contains("stream") ||
                                       record->getName().contains("string")))))
    return false;
  if (containerKindOf(type) == ContainerKind::Vector)
    return shapeOf(elementOf(type)) == Shape::Record
               ? !isPlain(elementOf(type))
               : mayHoldPointers(elementOf(type));
  const auto *cxxRecord = dyn_cast<CXXRecordDecl>(record);
  return (cxxRecord && llvm::any_of(cxxRecord->bases(),
                                    [](const CXXBaseSpecifier &base) {
                                      return mayHoldPointers(base.getType());
                                    })) ||
         llvm::any_of(record->fields(), [](const FieldDecl *field) {
           return mayHoldPointers(field->getType());
         });
}

} // namespace stencil::frontend

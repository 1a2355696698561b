#include "tools/stencil-translate/Tool.h"

int main(int argc, char **argv) { return stencil::toolMain(argc, argv); }

// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: csl-sim exec -- cs_python %S/Inputs/check_wave.py %t/wave

!field = !stencil.field<[-2,7]x[-1,5]x[0,6]xf32>
!line = !stencil.field<[0,6]xf32>
!temp = !stencil.temp<?x?x?xf32>

func.func @wave(%a: !field {llvm.name = "a"}, %b: !field {llvm.name = "b"},
                %damping: !line {llvm.name = "damping"}, %steps: index {llvm.name = "steps"}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last:2 = scf.for %t = %c0 to %steps step %c1 iter_args(%u = %a, %v = %b) -> (!field, !field) {
    %old = stencil.load %u : !field -> !temp
    %flux = stencil.apply(%in = %old : !temp) -> (!temp) {
      %here = stencil.access %in[0, 0, 0] : !temp
      %next = stencil.access %in[1, 0, 0] : !temp
      %slope = arith.subf %next, %here : f32
      stencil.return %slope : f32
    }
    %new = stencil.apply(%in = %flux : !temp, %by = %damping : !line) -> (!temp) {
      %behind = stencil.access %in[-2, 1, 0] : !temp
      %here = stencil.access %in[0, 0, 0] : !temp
      %weight = stencil.access %by[_, _, 0] : !line
      %i = stencil.index 0 <[3, 0, 0]>
      %whole = arith.index_cast %i : index to i32
      %place = arith.sitofp %whole : i32 to f32
      %net = arith.subf %here, %behind : f32
      %damped = arith.mulf %net, %weight : f32
      %sum = arith.addf %damped, %place : f32
      stencil.return %sum : f32
    }
    stencil.store %new to %v(<[0, 0, 0], [5, 4, 6]>) : !temp to !field
    stencil.apply(%in = %v : !field) outs (%v : !field) {
      %left = stencil.access %in[0, -1, 0] : !field
      stencil.return %left : f32
    } to <[0, 0, 1], [5, 4, 5]>
    scf.yield %v, %u : !field, !field
  }
  return
}

// RUN: stencil-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected an axis and an origin for x and for y}}
func.func private @f(memref<4xf32, #stencil.grid<axes [0] origin [0]>>)

// -----

// expected-error @+1 {{expected axes from -1 and origins from 0}}
func.func private @f(memref<4xf32, #stencil.grid<axes [0, -1] origin [-1, 0]>>)

// -----

// expected-error @+1 {{one axis cannot lie along both x and y}}
func.func private @f(memref<4xf32, #stencil.grid<axes [0, 0] origin [0, 0]>>)

// -----

// expected-error @+1 {{expected bounds on every axis, or '?' on every axis}}
func.func private @f(!stencil.field<[0,4]x?xf32>)

// -----

// expected-error @+1 {{expected bounds on every axis, or '?' on every axis}}
func.func private @f(!stencil.temp<f32>)

// -----

// expected-error @+1 {{expected each upper bound above its lower bound}}
func.func private @f(!stencil.field<[4,4]xf32>)

// -----

// expected-error @+1 {{expected bounds that fit 32 bits}}
func.func private @f(!stencil.field<[0,4294967296]xf32>)

// -----

// expected-error @+1 {{expected a lower and an upper bound for each axis}}
func.func private @f() attributes {box = #stencil.bounds<[0, 0], [1]>}

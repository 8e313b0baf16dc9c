# Turns OpenCL C's qualifiers into CUDA's. A kernel's local pointer keeps its own, and so does not build.
s/\b(__)?kernel void\b/extern "C" __global__ void/
s/\b(__)?local\b([^*(;]*;)/__shared__\2/
/extern "C"/!s/\b(__)?local\b//g
s/^(__)?constant\b/__constant__/
s/\b(__)?constant\b/const/g
s/\b(__global|global|__private|private)\b//g
s/\brestrict\b/__restrict__/g
s/\(float([234])\)\(/make_float\1(/g

// The file's name, its lines and the names in it stay text, and a byte order
// mark, CRLF line ends and bytes that are not UTF-8 do no harm.
// RUN: rm -rf %t && mkdir %t
// RUN: (printf '\xef\xbb\xbf'; sed 's/$/\r/; s/LATIN/\xe9/' %s) > "%t/<b>&.cpp"
// RUN: stencil-translate "%t/<b>&.cpp" --report=html --fp=strict --distribute=0,1 --tile=1x1 > %t/page.html
// RUN: FileCheck %s < %t/page.html --implicit-check-not='<script' \
// RUN:   --implicit-check-not=href --implicit-check-not=src=
// RUN: iconv -f utf-8 -t utf-8 %t/page.html > /dev/null

float a[6][5][40], b[6][5][40];

[[stencil::kernel]] void ratio() {
  for (int i = 1; i < 6; ++i)
    for (int j = 0; j < 5; ++j)
      for (int k = 1; k < 40; ++k)
        b[i][j][k] = a[i - 1][j][k] / a[i][j][k - 1]; // </pre><script> LATIN {0}
}

// CHECK: <!DOCTYPE html>
// CHECK: <h2>ratio</h2>
// CHECK: Cycles of a step
// CHECK: <rect class="swept" x="1.000" y="0.000" width="5.000" height="5.000"/>
// CHECK: <h3>Memory</h3>
// CHECK: <circle class="remote" {{.*}}<title>-1, 0, 0</title>
// CHECK-SAME: <circle class="local" {{.*}}<title>0, 0, -1</title>
// CHECK: <h4>&lt;b&gt;&amp;.cpp:16: division has no DSD operation</h4>
// CHECK-NEXT: <pre>b[i][j][k] = {{.*}} &lt;/pre&gt;&lt;script&gt; {{.*}} {0}</pre>

# Under scripts/fuzz these have libFuzzer's main. Otherwise they replay files, for tests/test_fuzz_findings.py.
harness = static_library('harness', 'harness.c', dependencies: core)
fuzzed = {
  'blocks': [],
  'codecs': [],
  'expressions': [],
  'npy': files('../../plugins/format/npy/dtype.c', '../../plugins/format/npy/literal.c'),
  'wire': [],
  'workflows': [],
}
foreach name, more : fuzzed
  executable(
    'fuzz_' + name,
    name + '.c',
    more,
    get_option('fuzz') ? [] : 'replay.c',
    link_with: harness,
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    dependencies: [core, libm],
  )
endforeach

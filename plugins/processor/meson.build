# The processors' sources and libraries, by name. ../meson.build builds them, so that they lie beside the other plugins.
#
# Their loops are written to be vectorized, which GCC does in earnest only at -O3. With FMA, what a lossy codec decodes
# would differ from host to host. To track variables through unrolled loops, for a debugger, doubles the time to compile.
vectorized = {
  'override_options': get_option('b_sanitize') == 'none' ? ['optimization=3'] : [],
  'c_args': ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', '-fopenmp-simd', '-Wno-unknown-pragmas']
  + compiler.get_supported_arguments('-fno-var-tracking'),
}

zstd = dependency('libzstd', include_type: 'system', required: false, disabler: true)
lz4 = dependency('liblz4', include_type: 'system', required: false, disabler: true)
zfp = compiler.find_library('zfp', has_headers: 'zfp.h', required: false, disabler: true)
roaring = compiler.find_library('roaring', has_headers: 'roaring/roaring.h', required: false, disabler: true)

subdir('stare/library')

processing = declare_dependency(
  link_with: static_library(
    'processing',
    'common/calendar.c',
    'common/dimension.c',
    'common/fragment.c',
    'common/numbers.c',
    'common/planes.c',
    'common/shuffle.c',
    'common/temperature.c',
    'common/texts.c',
    'common/timescale.c',
    'common/values.c',
    'expression/build.c',
    'expression/evaluate.c',
    'expression/operations.c',
    'expression/parse.c',
    'expression/tokens.c',
    'expression/zone.c',
    stare_sources,
    dependencies: plugin_api,
    kwargs: part_settings + vectorized,
  ),
  dependencies: [plugin_api, threads, libm],
)
with_zstd = declare_dependency(
  link_with: static_library(
    'with_zstd',
    'common/lossy.c',
    'common/tape.c',
    'common/zstd_packer.c',
    dependencies: [plugin_api, zstd],
    kwargs: part_settings + vectorized,
  ),
  dependencies: zstd,
)

processors = {
  'bits': {},
  'compute': {},
  'index': {'needs': roaring},
  'isabela': {'needs': with_zstd},
  'join': {'more': files('join/buckets.c', 'join/match.c', 'join/scan.c', 'join/sides.c', 'join/spread.c')},
  'levels': {},
  'lz4': {'needs': lz4},
  'reduce': {
    'more': files('reduce/batch.c', 'reduce/fragments.c', 'reduce/functions.c', 'reduce/groups.c', 'reduce/labels.c',
      'reduce/quantiles.c', 'reduce/ranks.c', 'reduce/series.c', 'reduce/streaming.c', 'reduce/tally.c', 'reduce/threshold.c'),
  },
  'stare': {},
  'stare_time': {},
  'statistics': {'more': files('statistics/census.c', 'statistics/describe.c')},
  'subset': {'more': files('subset/interval.c', 'subset/names.c')},
  'tile': {'more': files('tile/hilbert.c')},
  'where': {
    'more': files('where/chosen.c', 'where/examine.c', 'where/judge.c', 'where/lookup.c',
      'where/screen.c', 'where/sift.c', 'where/spans.c'),
    'needs': roaring,
  },
  'zfp': {'needs': [with_zstd, zfp]},
  'zstd': {'needs': with_zstd},
}

# This adds its own entry, and builds its workers.
subdir('stencil')

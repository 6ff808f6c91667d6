-- One pass of SumThreshold over one polarisation. A full strategy spends so long computing that storage hardly shows.
function execute(input)
  local polarisation = input:get_polarizations()[1]
  local amplitudes = input:convert_to_polarization(polarisation):convert_to_complex("amplitude")
  aoflagger.sumthreshold(amplitudes, 1.0, 1.0, true, false)
  input:join_mask(amplitudes)
end

"""Names, most of them text that is markup, a formula or a path to one program or another."""

#: The simulated candidate of `followed` that has a posterior.
EARLY = "GW151101_000000"
RELEASE = "=50% a_b & #{c} \\d <i>$é$ ../x"
MODEL = "@m_1 ~^<b>/.."
NOTE = '=1+1 "quoted" it\'s </script><img src=x> [a] -- Łódź ą \u03b1 ≥ 星, ' + "and a long, long note " * 6 + "ends."

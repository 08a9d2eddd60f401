"""How the user steers a run: filters, an edited plan, and an earlier run to build on."""

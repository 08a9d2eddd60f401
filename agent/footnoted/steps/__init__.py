"""The steps of the pipeline (plan, gather, select, write, check), and the parts that they are made of."""

"""The checker: does this evidence support this claim?"""

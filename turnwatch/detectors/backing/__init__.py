"""Does that back the claim?"""

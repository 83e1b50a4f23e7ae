"""Runs LangGraph graphs and LangChain chains, with the packages of the app's own environment.

`exports`, `project` and `load_errors` import neither package, and `chain` and what it imports need only LangChain.
"""

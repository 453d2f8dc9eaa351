"""The kinds of choice that an agent makes. Each turns observations into options, its picks into a
part of the decision, and what then happened into transitions. The methods learn any of them."""

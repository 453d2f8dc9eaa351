"""What is made from a stored run: exports, figures and the HTML report."""

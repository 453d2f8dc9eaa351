"""The two papers' learners, which see a whole slot as one flat state and answer with one action.

Each is a composition, in `catalogue`, of a view (the state and the action), a network body (dense,
or an LSTM over the history of slots) and a method (DDPG, DQN or actor-critic).
"""

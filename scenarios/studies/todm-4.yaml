# TODM's Figure 4: the learning rates of actor and critic.
# One training each, of the paper's 1,000 episodes.
scenario: todm
policies:
  - optimal
  - name: rates 4e-6, 2e-4
    train: todm-ddpg
    settings: {actor_learning_rate: 4e-6, critic_learning_rate: 2e-4}
  - name: rates 4e-7, 2e-5
    train: todm-ddpg
  - name: rates 4e-8, 2e-9
    train: todm-ddpg
    settings: {actor_learning_rate: 4e-8, critic_learning_rate: 2e-9}
seeds: 3
episodes: 10
metrics: [total_cost, offloaded_share]

# The paper's ablation: every head learns from every picture.
blackout: 0

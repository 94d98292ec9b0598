# A mixture density network in plain TensorFlow finds the joint angles that put a robot arm's hand on a point.
# %%
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf

tf.random.set_seed(5)
num_poses, num_joints, num_modes, num_hidden = 90, 3, 4, 17
bones = tf.constant([[1.0], [0.7], [0.4]])
# %%
def hand_of(joint_angles):
    headings = tf.cumsum(joint_angles, axis=1)
    return tf.concat([tf.matmul(tf.cos(headings), bones), tf.matmul(tf.sin(headings), bones)], axis=1)

all_angles = tf.random.uniform([num_poses, num_joints], -1.5, 1.5)
all_hands = hand_of(all_angles)
above_table = all_hands[:, 1] > -1.2
angles = all_angles[above_table]
hands = all_hands[above_table]
# %%
class Affine(tf.Module):
    def __init__(self, fan_in, fan_out):
        self.kernel = tf.Variable(tf.random.normal((fan_in, fan_out), stddev=0.3))
        self.offset = tf.Variable(tf.zeros([fan_out]))

    def __call__(self, v):
        return tf.matmul(v, self.kernel) + self.offset


class Mixture(tf.Module):
    def __init__(self):
        self.trunk = Affine(2, num_hidden)
        self.to_share = Affine(num_hidden, num_modes)
        self.to_centre = Affine(num_hidden, num_modes * num_joints)
        self.to_spread = Affine(num_hidden, num_modes)

    def __call__(self, points):
        features = tf.tanh(self.trunk(points))
        flat_centres = self.to_centre(features)
        return {
            "log_share": tf.nn.log_softmax(self.to_share(features), axis=1),
            "centre": tf.reshape(flat_centres, [-1, num_modes, num_joints]),
            "spread": tf.nn.softplus(self.to_spread(features)) + 0.05,
        }
# %%
def surprise(mix, wanted):
    apart = tf.expand_dims(wanted, axis=1) - mix["centre"]
    squared = tf.reduce_sum(tf.square(apart), axis=2)
    log_density = -0.5 * squared / mix["spread"] ** 2 - num_joints * tf.math.log(mix["spread"])
    return -tf.reduce_mean(tf.reduce_logsumexp(mix["log_share"] + log_density, axis=1))
# %%
mdn = Mixture()
trail = []
for sweep in range(4):
    for lo in range(0, len(hands), 32):
        with tf.GradientTape() as tape:
            nll = surprise(mdn(hands[lo:lo + 32]), angles[lo:lo + 32])
        for variable, slope in zip(mdn.trainable_variables, tape.gradient(nll, mdn.trainable_variables)):
            variable.assign_sub(0.03 * slope)
    trail.append(float(nll))
# %%
arc = np.linspace(0, 1.2, 15, dtype="float32")
goals = 1.6 * tf.transpose(tf.stack([np.cos(arc), np.sin(arc)]))
answer = mdn(goals)
likeliest = tf.argmax(answer["log_share"], axis=1)
plan = tf.gather(answer["centre"], likeliest, batch_dims=1)
shortfall = tf.norm(hand_of(plan) - goals, axis=1)
effort = tf.reduce_sum(tf.abs(plan[1:] - plan[:-1]), axis=1)
# %%
plt.plot(arc, shortfall.numpy())
plt.plot(arc[1:], effort.numpy())
plt.show()

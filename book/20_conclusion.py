# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 20. Who wins
#
# We began with a budget of features and a theorem that one model wins. So is an ensemble ever the right
# choice?
#
# **You need** [the argument](01b_argument.ipynb), and whichever later chapters interest you. **You will
# learn** what the book has found, and how firmly.
#
# ## What the paper shows
#
# At a tuned ridge, one model does at least as well as any split of its features into equal members, because
# each member pays an entry fee. The loss is small while the members are wide, and that is the practical
# message. If narrow members suit your memory or your machines, you can have them cheaply, and the formula
# tells you the price. Here it is for a task whose eigenvalues and target follow the power laws of [chapter
# 2](02_model.ipynb#The-spectrum).

# %% tags=["parameters"]
P = 500  # training examples
M = 4096  # the budget of features

# %%
import numpy as np

import rfe_utils as rfe

K = np.array([1, 4, 16, 64, 256])
risks = rfe.optimal_risk(rfe.power_law(alpha=1.5, r=0.5, noise_var=0.05), P=P, N=M / K, K=K).total
for members, risk in zip(K, risks, strict=True):
    print(f"K = {members:3}: the tuned risk is {risk / risks[0] - 1:5.1%} above one model's")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
assert np.all(np.diff(risks) > 0), "the tuned risk does not rise with each split"

# %% [markdown]
# ## What a winning ensemble really has
#
# We met many ensembles that beat one model of the same size. Nearly all tell one story: **splitting supplied
# a regularizer that the single model had not been given.** Once the single model has it too, the lead goes,
# or most of it does.
#
# | the ensemble wins with | because splitting supplies | so give one model |
# |---|---|---|
# | [an untuned ridge](06_no_free_lunch.ipynb#Simulation), [early stopping or shifted inputs](11_limits.ipynb#Early-stopping) | more shrinkage | a ridge and a scale tuned on the rows that matter |
# | [unequal members](12_mixtures.ipynb) | another way to shrink the fitted directions, a *filter* | that filter |
# | [routed experts](15b_fair_dense.ipynb) | the knowledge of each input's region | the router's output |
# | [trained networks](17_trained_networks.ipynb) | a penalty, in part on the weights' rank | a nuclear norm |
# | [features that are not Gaussian](18_non_gaussian.ipynb) | weights on the features | those weights |
# | [bags of very unequal examples](12b_exact_filter.ipynb#Where-it-stops-holding) | weights on the examples | examples rescaled to equal lengths |
#
# This is a pattern, and only for filters is it a theorem. It also has limits. For networks, low rank is not
# the whole explanation. In [error rates](13_error_rates.ipynb#Does-one-model-still-win?), an ensemble can win
# through its noise, which regularizes nothing. And the pattern says nothing about budgets other than size:
# bags that read more examples for the same compute, or experts that each have the whole width, win by having
# more.
#
# ## Every contest
#
# In this table both sides have a tuned ridge. A *bag* is a member that trains on a random part of the
# examples. *Frozen embeddings* are the features of a pretrained network. *Lazy* networks barely move their
# features in training.
#
# "Proved" holds at every size. "Derived" holds for the formula, which is exact in a limit of large sizes.
# "Measured" holds on the tasks that we tried. Where a row has both, its chapter says which part is which.
#
# | budget | ensemble | who wins, and when | how we know |
# |---|---|---|---|
# | features | [equal members](06_no_free_lunch.ipynb) | One model, in squared error, if the features behave like Gaussian ones. | derived |
# | features | [unequal members](11_limits.ipynb#Unequal-ridges) | They can beat a plain ridge. | derived |
# | features | [any mixture](12b_exact_filter.ipynb) | One model with the right filter is no worse, for Gaussian features, and weights and ridges fixed in advance. | proved |
# | features | [bags](12_mixtures.ipynb#Bagging) | One model, or a near tie. Bags can win if the inputs' norms differ widely. | derived; measured |
# | features | [equal members, by error rate](13_error_rates.ipynb#Does-one-model-still-win?) | One model on images, but not on every task. | measured |
# | features | [routed experts](15_experts.ipynb) | The experts, if they are wide, the regions differ enough, and the model is not told them. | derived |
# | features | [the same, against a model that is told](15b_fair_dense.ipynb) | One model, or a tie, if the experts are wide and the features Gaussian. | derived |
# | features | [members on frozen embeddings](16_frozen_features.ipynb) | One model, or a tie. | derived; measured |
# | features | [features that are not Gaussian](18_non_gaussian.ipynb) | The ensemble can, even with the bandwidth tuned. One model with weighted features kept up with it. | heuristic; measured |
# | features | [members whose spread is an error bar](19_error_bars.ipynb) | One model's fit to its own errors gave narrower intervals, or a tie. | measured |
# | compute | [members with their own examples](14_compute.ipynb) | The ensemble if labels are noisy, and by much on easy tasks. Without noise either side, by little. | from a fitted rule for the solver; measured |
# | cost of a prediction | [routed experts](15b_fair_dense.ipynb#What-splitting-buys) | The experts, on regions with no direction in common, if routing is free. On images, only below some width, which is far smaller on CIFAR-10 than on MNIST. | derived; measured |
# | hidden units | [trained networks](17_trained_networks.ipynb) | The ensemble can, against weight decay and early stopping, if its members are trained well and have enough examples. A nuclear norm takes most of its lead. It has none on MNIST. | measured |
# | hidden units | [lazy networks](17_trained_networks.ipynb#Lazy-networks-can-win-too) | A near tie on inputs of equal variance. The ensemble can win if the features have unequal scales, until one network's are weighted. | measured |
#
# Every derived row assumes that the features behave like Gaussian ones, as ReLU features of images do.
#
# ## Summary
#
# If features are your budget, tune the ridge and train one model, or split it for convenience while the
# members stay wide. If an ensemble beats you, look for the regularizer that you left out. If your budget is
# something else, or your features are far from Gaussian, measure: [`rfe.plan`](10_your_data.ipynb) does that
# for your own data.

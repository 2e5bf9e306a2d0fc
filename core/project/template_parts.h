// What all templates are put together from.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

/// Adds a layer that reads `from`, or else the one before it. Returns its name.
std::string append(Project& project, std::string name, std::string type, SettingValues settings = {},
                   std::vector<std::string> from = {});
void appendLoss(Project& project, const DataOutline& data);
/// One of the stock blocks, which reads as append() does.
std::string appendBlock(Project& project, const std::string& name, const std::string& block, int64_t filters,
                        Names from = {});
/// Attention and two dense layers, each with a skip, after the last layer. Their names begin with `prefix`.
void appendEncoderBlock(Project& project, const std::string& prefix, int64_t width);
/// Embeds the numbers and the categories of the table that `input` gives, side by side.
void appendColumnEmbeddings(Project& project, const DataOutline& data, const std::string& input);
/// One for each of the data's heads.
void appendHead(Project& project, const DataOutline& data, const std::string& name = "out",
                SettingValues settings = {});

/// About `steps` steps, in whole epochs.
void setTraining(Project& project, const DataOutline& data, int64_t batch, int64_t steps,
                 int64_t leastEpochs);
/// Updating all of a large table at each step would take far longer than the rest of the step.
void updateUsedRowsIfMany(Project& project, int64_t sparseFeatures);

/// To two digits, as a person would type it.
double roughly(double value);

}  // namespace espalier::templates

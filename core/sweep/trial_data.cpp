#include "core/sweep/trial_data.h"

#include <algorithm>

namespace espalier {

void TrialData::admit(const DataSpec& spec) {
    const Rows& own = of(spec)->binding.split.validation;
    validationOfFold_[spec.fold.number] = own;
}

const std::shared_ptr<const Dataset>& TrialData::of(const DataSpec& spec) {
    const auto common = validationOfFold_.find(spec.fold.number);
    const bool isNarrowed = common != validationOfFold_.end();
    if (loaded_ == spec && (!isNarrowed || dataset_->binding.split.validation == common->second))
        return dataset_;
    loaded_.reset();
    dataset_.reset();
    Dataset dataset = loadDataset(spec);
    const uint64_t fingerprint = dataset.binding.fingerprint;
    if (fingerprints_.try_emplace(spec.settings, fingerprint).first->second != fingerprint)
        throw Error("{}", kDataHasChanged);
    if (isNarrowed) {
        Rows& rows = dataset.binding.split.validation;
        std::erase_if(rows, [&](int32_t row) { return !std::ranges::binary_search(common->second, row); });
        if (2 * rows.size() < common->second.size())
            throw Error("its data would be validated on other samples than the project's, so their scores "
                        "could not be compared.");
    }
    loaded_ = spec;
    return dataset_ = std::make_shared<const Dataset>(std::move(dataset));
}

}  // namespace espalier

// Which words of a text mattered: how a prediction changes when each is left out.
#pragma once

#include "core/model/model.h"

namespace espalier {

struct WordShare {
    /// Bytes of the text. Of a long text, it is a run of words.
    size_t begin, end;
    /// What it adds to the log-odds of a class or a label, or to a number or an anomaly's score.
    double share;
};

struct TextShares {
    int32_t row;
    std::string column, text;
    /// Which value of the prediction it is about, and that value.
    size_t value = 0;
    double prediction = 0;
    std::vector<WordShare> words;
};

/// For each of the rows, one for each column of text. With no `value`, that is the predicted class or the
/// likeliest label.
std::vector<TextShares> wordShares(const Model& model, const Samples& samples, const Rows& rows,
                                   std::optional<size_t> value, const Device& device,
                                   const OnProgress& onProgress = {});

struct TellingWord {
    std::string column, word;
    size_t value;
    /// In how many of the texts it stands, and its mean share there.
    int64_t texts;
    double share;
};

/// For each value that the shares are about, the `most` words whose shares add up to the most. Those of one
/// text alone count only if there are no others. For classes and labels, all speak for them.
std::vector<TellingWord> tellingWords(const std::vector<TextShares>& shares, const TargetSchema& target,
                                      size_t most);

}  // namespace espalier

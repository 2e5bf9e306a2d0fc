// The published networks that a project can start from. Each is one JSON file, built in or the user's own.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// Where one of the network's tensors comes from, if the file has none of its name.
struct TensorRule {
    enum class Part { Whole, FirstRow, Grid };
    /// Endings that replace the rule's own. Their tensors are joined end to end.
    Names from;
    /// A grid is the rows after the first, as a square image that is resized to fit.
    Part part = Part::Whole;
};

/// In a network's repository on Hugging Face.
struct PublishedFile {
    std::string name, sha256;
    int64_t bytes = 0;
};

struct PretrainedNetwork {
    /// As in training.pretrained.
    std::string type;
    std::string title, help, licence;
    /// 1 for the most accurate.
    int64_t rank = 0;
    std::string repository, revision;
    PublishedFile weights;
    /// Only a network for text has one.
    std::optional<PublishedFile> vocabulary;
    /// The side of the pictures that it was trained on, or the number of its pieces.
    int64_t size = 0;
    /// The learning rate once its last blocks are unfrozen.
    double tuningRate = 0;
    /// From colour levels of 0 to 1, or the pieces of a text, to a list of features in its last layer.
    Fragment body;
    /// In these names, underscores stand for dots. The first are how the file's needless tensors begin, and
    /// the rules are by how the network's own end.
    Names unused;
    std::map<std::string, TensorRule> rules;

    bool readsText() const { return vocabulary.has_value(); }
    /// "88 MB"
    std::string sizeText() const {
        return fmt::format("{:.0f} MB", static_cast<double>(weights.bytes) / 1e6);
    }
};

PretrainedNetwork parsePretrained(const std::string& name, std::string_view text);

/// In the order of their ranks. The user's own lie in espalier/pretrained, in ~/.local/share or
/// $XDG_DATA_HOME.
std::vector<PretrainedNetwork> pretrainedCatalogue();
/// Throws an Error that suggests the nearest name.
PretrainedNetwork pretrainedNetwork(std::string_view name);

}  // namespace espalier

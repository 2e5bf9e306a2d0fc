// All that can be added to a network: types of layer, and the project's, the user's and the stock blocks.
#pragma once

#include "ui/builder/option_list.h"
#include "ui/canvas/editor.h"

namespace espalier::ui {

class LayerLibrary : public QObject {
    Q_OBJECT
public:
    explicit LayerLibrary(Editor& editor);

    const std::vector<Option>& options() const { return options_; }
    /// The same, with those marked as unlikely that could not follow this layer.
    std::vector<Option> optionsAfter(const DrawnLayer* source) const;
    /// `typed` may go on with settings: "conv2d 64 padding=same". Throws for one that is not allowed.
    Fragment take(int option, const QString& typed = {}) const;
    /// What is typed, less those settings.
    static QString nameIn(const QString& typed);

    /// Offers one of the project's blocks to all projects, and returns the file that it is kept in.
    Path keep(const std::string& block);

signals:
    void changed();

private:
    void readKept();
    void restock();

    Editor& editor_;
    std::vector<Option> options_;
    std::vector<Fragment> fragments_, kept_;
    Blocks projectBlocks_;
};

}  // namespace espalier::ui

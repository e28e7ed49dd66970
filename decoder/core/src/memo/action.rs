//! Every action and its layout. Adding a row adds the variant, its decoder, its
//! encoder and its JSON.

use alloc::vec::Vec;

use super::field::{
    Byte, DisplayTxid, Hash160, MayBeEmpty, NonEmpty, Optional, Trailing, Vout, WireTxid,
};
use super::layout::actions;
use super::sale::{Items, Signatures};
use super::{SaleItem, SaleSignature, Text};
use crate::{KeyHash, Txid};

// code "name" Variant { field: Type = Format, .. } max <bytes that writers allow all texts together>;
actions! {
    /// Sets the signer's name. An empty one clears it.
    0x01 "setName" SetName { name: Text<'a> = MayBeEmpty } max 217;
    /// A post, known by its transaction's id.
    0x02 "post" Post { text: Text<'a> = NonEmpty } max 217;
    /// A post that answers the post `parent`.
    0x03 "reply" Reply { parent: Txid = WireTxid, text: Text<'a> = NonEmpty } max 184;
    /// Likes `post`. Whatever the transaction pays its author is a tip.
    0x04 "like" Like { post: Txid = WireTxid };
    /// Sets the signer's profile text. An empty one clears it.
    0x05 "setProfile" SetProfile { text: Text<'a> = MayBeEmpty } max 217;
    /// Follows the account `address`.
    0x06 "follow" Follow { address: KeyHash = Hash160 };
    /// Stops following the account `address`.
    0x07 "unfollow" Unfollow { address: KeyHash = Hash160 };
    /// Sets the signer's picture. `url` is unchecked text; an empty one clears it.
    0x0a "setProfilePic" SetProfilePic { url: Text<'a> = MayBeEmpty } max 217;
    /// Shares `post`, with or without a comment.
    0x0b "repost" Repost { post: Txid = WireTxid, text: Text<'a> = Optional } max 184;
    /// A post in `topic`, whose name is case-sensitive.
    0x0c "topicMessage" TopicMessage {
        topic: Text<'a> = NonEmpty,
        text: Text<'a> = NonEmpty
    } max 214;
    /// Follows `topic`.
    0x0d "topicFollow" TopicFollow { topic: Text<'a> = NonEmpty } max 214;
    /// Stops following `topic`.
    0x0e "topicUnfollow" TopicUnfollow { topic: Text<'a> = NonEmpty } max 214;
    /// Shares `post` in `topic`, with or without a comment.
    0x0f "topicRepost" TopicRepost {
        post: Txid = WireTxid,
        topic: Text<'a> = NonEmpty,
        text: Text<'a> = Optional
    } max 179;
    /// Opens a poll. `poll_type` is 1 for one choice, 2 for several and 3 for ranked.
    0x10 "pollCreate" PollCreate {
        poll_type as "pollType": u8 = Byte,
        option_count as "optionCount": u8 = Byte,
        question: Text<'a> = NonEmpty
    } max 209;
    /// Adds an option to `poll`.
    0x13 "pollOption" PollOption { poll: Txid = WireTxid, text: Text<'a> = NonEmpty } max 184;
    /// Votes, with or without a comment. `target` is an option or, from some clients, the poll.
    0x14 "pollVote" PollVote { target: Txid = WireTxid, text: Text<'a> = Optional } max 184;
    /// Mutes the account `address`.
    0x16 "mute" Mute { address: KeyHash = Hash160 };
    /// Stops muting the account `address`.
    0x17 "unmute" Unmute { address: KeyHash = Hash160 };
    /// Asks the account `address` to adopt the signer's key.
    0x20 "linkRequest" LinkRequest {
        address: KeyHash = Hash160,
        text: Text<'a> = Trailing
    } max 194;
    /// Accepts the link `request`.
    0x21 "linkAccept" LinkAccept {
        request: Txid = DisplayTxid,
        text: Text<'a> = Trailing
    } max 184;
    /// Ends the link that `accept` made.
    0x22 "linkRevoke" LinkRevoke {
        accept: Txid = DisplayTxid,
        text: Text<'a> = Trailing
    } max 184;
    /// A note on a payment. `address` may be a script's hash: see
    /// [`Transaction::recipient`](crate::Transaction::recipient).
    0x24 "send" Send { address: KeyHash = Hash160, text: Text<'a> = MayBeEmpty } max 194;
    /// Sets the signer's own label for the account `address`. An empty one clears it.
    0x26 "setAlias" SetAlias { address: KeyHash = Hash160, alias: Text<'a> = MayBeEmpty } max 194;
    /// Lists tokens for sale (MIP-9).
    0x30 "tokenSell" TokenSell { items: Vec<SaleItem> = Items };
    /// Bids on `sale` (MIP-9).
    0x31 "tokenOffer" TokenOffer { sale: Txid = WireTxid, items: Vec<SaleItem> = Items };
    /// Publishes signatures for the sale or offer `target` (MIP-9).
    0x32 "tokenSignature" TokenSignature {
        target: Txid = WireTxid,
        signatures: Vec<SaleSignature<'a>> = Signatures
    };
    /// Pins the tokens in one output to `post`.
    0x35 "tokenPin" TokenPin {
        post: Txid = DisplayTxid,
        token_txid as "tokenTxid": Txid = DisplayTxid,
        token_vout as "tokenVout": u16 = Vout
    };
}
